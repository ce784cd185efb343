package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// setPath returns the path of the set that a link's end reads or writes, if any.
func setPath(s *datastage.Stage, end datastage.Properties) string {
	if s.Type == "CHashedFileStage" {
		return strings.TrimPrefix(s.Properties.Get("Directory")+"/"+end.Get("FileName")+".ds", "/")
	}
	return slices.Concat(end, s.Properties).Get("dataset", "fileset", "save", "table")
}

// setNames returns the names by which a set is known between jobs: its path, and then its file's name without the parameters, which may differ.
func setNames(path string) []string {
	plain := slashed(reference().ReplaceAllString(path, "/"))
	if name := plain[strings.LastIndexByte(plain, '/')+1:]; !strings.HasPrefix(name, ".") && name != "" {
		return []string{slashed(path), "/" + name}
	}
	return []string{slashed(path)}
}

func isSet(s *datastage.Stage) bool {
	return slices.Contains([]string{"PxDataSet", "PxFileSet", "PxLookupFileSet", "CHashedFileStage"}, s.Type)
}

// storedSet is a set as one of its writers has it.
type storedSet struct {
	writer  *unit
	link    *datastage.Link
	columns []datastage.Column // as they are declared, until the writer is translated
}

// mostWriters bounds how many of a set's are looked at for each of its readers.
const mostWriters = 16

// noteDataSets tells their readers which job writes the job's sets.
func (u *unit) noteDataSets() {
	for _, s := range u.design.Stages {
		for _, l := range s.Inputs {
			for _, name := range setNames(setPath(s, l.In)) {
				if isSet(s) && len(u.project.dataSets[name]) < mostWriters {
					u.project.dataSets[name] = append(u.project.dataSets[name], &storedSet{u, l, l.Columns})
				}
			}
		}
	}
}

var setModes = map[string]string{
	">| [ds": "", "replace": "", "discard_schema_and_records": "", ">> [ds": "append", "append": "append", "> [ds": "create", "create": "create", "discard_records": "replace",
}

// dataSet translates the three kinds of set. A lookup file set becomes a data set, which any reference can match on any keys.
func (f *flow) dataSet() {
	end := f.end()
	if end == nil {
		return
	}
	f.heed("dataset", "fileset", "save", "table", "key", "allow_dups", "omitSchema-writeSchema", "rejects", "missingcolmode", "singleFilePerPartition", "maxFileSize", "prefix", "suffix", "schemafileset")
	kind := lo.Ternary(f.is("PxFileSet"), "file_set", "dataset")
	if len(f.inputs) == 0 {
		f.readSet(kind, setPath(f.stage, end))
		return
	}
	policy := f.get("datasetmode", "create-replace-discard_records-discard_schema_and_records")
	mode, known := setModes[policy]
	if !known && policy != "" {
		mode = lo.Ternary(!strings.Contains(policy, "schema"), "replace", "")
	}
	rows, arrange := f.rowWise()
	arrange(f.writeSet(kind, setPath(f.stage, end), rows)).text("mode", mode)
}

func (f *flow) writeSet(kind, path string, rows stream) *block {
	for _, name := range setNames(path) {
		for _, set := range f.project.dataSets[name] {
			if set.link == f.stage.Inputs[0] {
				set.columns = rows.declared()
			}
		}
	}
	return f.start("target", kind).set("input", rows.link).set("path", f.path(path).String())
}

// storedAs returns the columns of a set that the export writes, each in a type that holds what any writer gives it; or nil.
func (p *project) storedAs(path string) (columns []datastage.Column) {
	names := setNames(path)
	writers := p.dataSets[names[0]]
	if writers == nil {
		writers = p.dataSets[names[len(names)-1]]
	}
	for _, set := range writers {
		if set.writer.translate(); columns == nil {
			columns = slices.Clone(set.columns)
		}
		for i, c := range columns {
			if k := slices.IndexFunc(set.columns, func(own datastage.Column) bool { return own.Name == c.Name }); k >= 0 && lossless(c.Type, set.columns[k].Type) {
				columns[i].Type, _ = schema.Common(c.Type, set.columns[k].Type)
			}
		}
	}
	return columns
}

func (f *flow) readSet(kind, path string) {
	link, stored := f.outputs[0], f.project.storedAs(path)
	columns := slices.Clone(link.Columns)
	for _, written := range stored {
		if i := slices.IndexFunc(columns, func(c datastage.Column) bool { return identifier(c.Name) == identifier(written.Name) }); i >= 0 {
			columns[i].Type = written.Type
		} else if len(link.Columns) == 0 || link.In.On("RTColumnProp") {
			columns = append(columns, written)
		}
	}
	fields, ok := f.declaredFields(columns)
	if !ok {
		return
	}
	if stored == nil {
		f.find("no job of the export writes %s, and DataStage's own sets cannot be read; write it again, or export it to a file", path)
	}
	f.start("source", kind).set("path", f.path(path).String()).set("schema", f.schema(link, fields))
	rows := declaredStream(f.address(), columns)
	f.hand(link, rows, rows.byName)
}

// hashedFile translates a server job's, which keeps the last row of each key.
func (f *flow) hashedFile() {
	f.heed("Directory", "FileName", "CreateFileOptions", "DeleteFile", "Backup", "DisableCW", "InMemory", "Normalize", "RecordLevelRead", "CreateFile", "UVcompatible", "SQLNull")
	if len(f.inputs) == 0 {
		if end := f.end(); end != nil {
			f.readSet("dataset", setPath(f.stage, end))
		}
		return
	}
	link, rows := f.stage.Inputs[0], f.inputs[0]
	keys := f.resolve(rows, keyColumns(link))
	if !link.In.On("ClearFile") && !link.In.On("DeleteFile") || keys == nil {
		f.gap("it updates a hashed file in place, or has no key", f.original())
		return
	}
	name := f.stageNames.fresh(identifier(link.Name))
	b := f.body.add("stage", "remove_duplicates", name).set("input", rows.link).set("partition", hashOf(keys)).set("sort", spellOrder(ascending(keys)))
	b.names("keys", keys).text("keep", "last")
	rows = rows.from("stage."+name, nil)
	rows.order = nil
	f.writeSet("dataset", setPath(f.stage, link.In), rows)
	for _, l := range f.outputs {
		if cmp.Or(l.Out.Get("FileName"), link.In.Get("FileName")) == link.In.Get("FileName") {
			f.hand(l, rows, rows.byName)
		}
	}
}

func keyColumns(l *datastage.Link) (names []string) {
	for _, c := range l.Columns {
		if c.Key {
			names = append(names, c.Name)
		}
	}
	return names
}
