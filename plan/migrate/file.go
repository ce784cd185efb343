package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
)

// flatFile is what the stages that read and write text have in common.
type flatFile struct {
	paths   []string
	program string // that is read or written in their place or, with a path, filters it
	format  string
	header  bool
	mode    string
	policy  string // for a bad row
}

// sequentialFile translates that stage, and the external ones.
func (f *flow) sequentialFile() {
	end := f.end()
	if end == nil {
		return
	}
	f.heed("selection", "writemethod", "forcesequential", "db2instanceselect")
	file := flatFile{
		paths: slices.Concat(f.all("file").Values(), f.all("filepattern").Values()), program: f.get("filter", "source", "destination"), format: end.Get("SchemaFormat"),
		header: f.on("firstLineColumnNames"), mode: f.get("append-overwrite"), policy: f.get("rejects"),
	}
	switch kind, schemaFile := f.get("file_format"), f.get("schemafile"); {
	case kind != "" && kind != "sequential" && kind != "delimited" && kind != "csv":
		f.gap("the file format "+kind+" is not translated", f.original())
	case schemaFile != "":
		f.gap("its columns are in the schema file "+schemaFile+", which the export lacks; name it in a schema's schema_file", f.original())
	case len(f.inputs) > 0:
		f.writeFile(file)
	default:
		f.readFiles(file)
	}
}

// end adds the settings of a source's or a target's one link to the stage's, and returns them.
func (f *flow) end() (own datastage.Properties) {
	switch {
	case len(f.inputs) == 1 && len(f.outputs) == 1 && f.rejects == nil && f.Kind != datastage.Server:
		f.rejects, f.outputs = f.outputs[0], nil
		fallthrough
	case len(f.inputs) == 1 && len(f.outputs) == 0:
		own = f.stage.Inputs[0].In
	case len(f.inputs) == 0 && len(f.outputs) == 1:
		own = f.outputs[0].Out
	default:
		f.gap("it must have one link, besides one for rejects", f.original())
		return nil
	}
	f.properties = slices.Concat(own, f.properties)
	return append(datastage.Properties{}, own...)
}

// place states the file, or the program, that a block reads or writes.
func (f *flow) place(b *block, file flatFile, path, redirection string) (written string) {
	switch {
	case file.program == "":
		written = f.path(path).String()
		b.set("path", written)
	case path == "":
		f.script(b, file.program, nil)
	default:
		f.script(b, "{ "+file.program+"; } "+redirection+` "$FILE"`, []attribute{{name: "FILE", value: f.path(path).String()}})
	}
	return cmp.Or(written, `.csv"`)
}

func (file flatFile) kind() string {
	if file.program != "" {
		return "external"
	}
	return "file"
}

func (f *flow) encoding(l layout) string {
	return encodingOf(cmp.Or(l.Encoding, f.get("charset", "NLSMapName")))
}

const assumedOfNulls = "The text for null is read in quotes or without, and is written without"

// serverFile translates a server job's Sequential File.
func (f *flow) serverFile() {
	if f.end() == nil {
		return
	}
	mark := func(code, usual string) string {
		if n, err := strconv.Atoi(code); err == nil && len(code) == len("000") {
			code = strings.Trim(string(rune(n)), "\x00")
		} else if code == "" {
			code = usual
		}
		if code == "" {
			return "none"
		}
		return strconv.Quote(code)
	}
	f.heed("Backup", "PadChar", "EnforceMetaData", "ColSpace", "UnicodeBOM", "ColDelim", "Delimiter")
	format := "null_field='', delim=" + mark(f.properties.Get("ColDelim", "Delimiter"), ",") + ", quote=" + mark(f.get("QuoteChar"), `"`)
	if f.get("UnixFormat") == "1" {
		format += `, record_delim_string='\r\n'`
		f.assume("UnixFormat 1 stands for the line ends of DOS")
	}
	file := flatFile{paths: []string{f.get("FileName")}, format: format, header: f.on("ColHeaders"), mode: lo.Ternary(f.on("Append"), "append", "overwrite")}
	if len(f.inputs) > 0 {
		f.writeFile(file)
	} else {
		f.readFiles(file)
	}
}
