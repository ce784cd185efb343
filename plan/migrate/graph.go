package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
)

// flow is a stage of a job as it is translated.
type flow struct {
	*site
	settings
	name    string
	main    *block   // that has the name
	inputs  []stream // in the order of the links
	outputs []*datastage.Link
	rejects *datastage.Link // if it has one
	streams map[*datastage.Link]stream
}

// stageRule translates a type of stage, which has so many inputs.
type stageRule struct {
	translate   func(*flow)
	least, most int
}

const many = 1 << 16

// stageRules returns each type that is supported, by its datastage.Key.
func stageRules() map[string]stageRule {
	return map[string]stageRule{
		"pxsequentialfile": {(*flow).sequentialFile, 0, 1}, "pxexternalsource": {(*flow).sequentialFile, 0, 0}, "pxexternaltarget": {(*flow).sequentialFile, 1, 1},
		"pxdataset": {(*flow).dataSet, 0, 1}, "pxfileset": {(*flow).dataSet, 0, 1}, "pxlookupfileset": {(*flow).dataSet, 0, 1},
		"cseqfilestage": {(*flow).serverFile, 0, 1}, "chashedfilestage": {(*flow).hashedFile, 0, 1},
		"ctransformerstage": {(*flow).transformer, 1, many}, "pxsvtransformer": {(*flow).transformer, 1, 1}, "pxmodify": {(*flow).modify, 1, 1},
		"pxcopy": {(*flow).copy, 1, 1}, "pxfilter": {(*flow).filter, 1, 1}, "pxswitch": {(*flow).switchStage, 1, 1}, "pxfunnel": {(*flow).funnel, 1, many},
		"pxsort": {(*flow).sort, 1, 1}, "pxremdup": {(*flow).removeDuplicates, 1, 1}, "pxaggregator": {(*flow).aggregator, 1, 1},
		"pxjoin": {(*flow).join, 2, many}, "pxlookup": {(*flow).lookup, 2, many}, "pxmerge": {(*flow).merge, 2, many},
		"pxchangecapture": {(*flow).changeCapture, 2, 2}, "pxchangeapply": {(*flow).changeApply, 2, 2}, "pxdifference": {(*flow).difference, 2, 2}, "pxscd": {(*flow).dimension, 2, 2},
		"pxhead": {(*flow).headOrTail, 1, 1}, "pxtail": {(*flow).headOrTail, 1, 1}, "pxsample": {(*flow).sample, 1, 1}, "pxpeek": {(*flow).peek, 1, 1},
		"pxrowgenerator": {(*flow).rowGenerator, 0, 0}, "pxcolumngenerator": {(*flow).columnGenerator, 1, 1}, "pxsurrogatekeygeneratorn": {(*flow).surrogateKey, 0, 1},
		"pxchecksum": {(*flow).checksum, 1, 1}, "pxpivot": {(*flow).pivot, 1, 1}, "pxcolumnimport": {(*flow).columnImport, 1, 1}, "pxcolumnexport": {(*flow).columnExport, 1, 1},
		datastage.Key(datastage.ContainerUse): {(*flow).container, 0, many}, datastage.Key(datastage.ContainerEdge): {(*flow).edge, 0, many},
	}
}

// inOrder returns some stages, each after those that it follows, and any that lie on a circle.
func inOrder(stages []*datastage.Stage, follows func(*datastage.Link) bool) (ordered, circling []*datastage.Stage) {
	done := map[*datastage.Stage]bool{}
	var visit func(*datastage.Stage)
	visit = func(s *datastage.Stage) {
		if finished, begun := done[s]; begun {
			if !finished {
				circling = append(circling, s)
			}
			return
		}
		done[s] = false
		for _, l := range s.Inputs {
			if l.From != nil && follows(l) {
				visit(l.From)
			}
		}
		done[s], ordered = true, append(ordered, s)
	}
	for _, s := range stages {
		if len(s.Outputs) == 0 {
			visit(s)
		}
	}
	for _, s := range stages {
		visit(s)
	}
	return ordered, circling
}

// rankOf puts a stage's primary input before its references.
func rankOf(l *datastage.Link) int {
	if l.Kind == datastage.Reference {
		return 1
	}
	return 0
}

func (u *unit) translateGraph() {
	streams, names := map[*datastage.Link]stream{}, map[*datastage.Stage]string{}
	for _, s := range u.design.Stages {
		names[s] = u.stageNames.fresh(lang.NameFor(s.Name))
		slices.SortStableFunc(s.Inputs, func(a, b *datastage.Link) int { return cmp.Compare(rankOf(a), rankOf(b)) })
		u.borrowColumns(s)
	}
	ordered, _ := inOrder(u.design.Stages, func(l *datastage.Link) bool { return l.From.Type != datastage.ContainerEdge })
	inputs, _ := u.design.Edges()
	for _, l := range inputs {
		streams[l] = u.inputPort(l)
	}
	for _, s := range ordered {
		f := &flow{site: u.site(s), settings: settings{properties: s.Properties}, name: names[s], streams: streams}
		if len(s.Inputs)+len(s.Outputs) == 0 && slices.ContainsFunc(ordered, func(other *datastage.Stage) bool { return other.Inputs != nil }) {
			f.find("the stage has no links, and is left out")
			continue
		}
		f.translate()
	}
}

func (f *flow) translate() {
	begin := len(f.body.blocks)
	for _, l := range f.stage.Outputs {
		if isReject := l.Kind == datastage.Reject || l.Out.On("ErrorPin"); isReject && f.rejects == nil && f.stage.Type != datastage.ContainerUse && !f.is("PxMerge") {
			f.rejects = l
		} else {
			f.outputs = append(f.outputs, l)
		}
	}
	for _, l := range f.stage.Inputs {
		rows, arrived := f.streams[l]
		if f.inputs = append(f.inputs, rows); !arrived {
			f.gap("the link "+l.Name+" comes from nowhere, or goes round in a circle", "")
		}
	}
	rule, known := f.project.rules[datastage.Key(f.stage.Type)]
	if dialectOf(f.stage.Type) != "" {
		rule, known = stageRule{(*flow).database, 0, 1}, true
	}
	switch n := len(f.inputs); {
	case !known:
		f.unsupported("stage")
	case n < rule.least || n > rule.most:
		f.gap("it has too many or too few input links", f.original())
	case f.gaps == nil:
		rule.translate(f)
		if left := f.unheeded(); left != nil && f.main != nil {
			f.gap("the property "+left[0].Name+" is not translated", spell(left, ""))
		}
	}
	if f.main == nil && f.gaps != nil {
		f.body.blocks = f.body.blocks[:begin]
		f.placeholder()
	}
	if f.main != nil {
		f.main.comment(f.stage.Description).blocks = slices.Concat(f.gaps, f.main.blocks)
	}
	for _, l := range f.stage.Outputs {
		if _, given := f.streams[l]; !given && f.main != nil {
			f.gap("its link "+l.Name+" is not translated", "")
			f.main.blocks, f.streams[l] = append(f.main.blocks, f.gaps[len(f.gaps)-1]), declaredStream(f.address(), l.Columns)
		}
	}
}

func (f *flow) is(stageType string) bool {
	return datastage.Key(f.stage.Type) == datastage.Key(stageType)
}

// start adds the block that has the stage's name.
func (f *flow) start(role, kind string) *block {
	f.main = f.body.add(role, kind, f.name)
	return f.main
}

// address returns that of the block that has the stage's name.
func (f *flow) address() string {
	role, _, _ := strings.Cut(f.main.head, " ")
	return role + "." + f.name
}

// over is start for a stage with one input.
func (f *flow) over(kind string, rows stream) *block {
	return f.start("stage", kind).set("input", rows.link)
}

// placeholder keeps the links of a stage that is all gap. Such a source or target can be bound to a file.
func (f *flow) placeholder() {
	var links []string
	for _, rows := range f.inputs {
		if rows.link != "" {
			links = append(links, rows.link)
		}
	}
	switch {
	case len(links) == 0 && len(f.outputs) == 1:
		f.start("source", lang.Unsupported)
		if fields, ok := fieldsOf(f.outputs[0].Columns); ok {
			f.main.set("schema", f.schema(f.outputs[0], fields)).text("on_reject", "fail")
		}
	case len(links) == 1 && len(f.outputs) == 0:
		f.start("target", lang.Unsupported).set("input", links[0])
	default:
		f.start("stage", lang.Unsupported).set("inputs", list(links))
	}
	for _, l := range f.stage.Outputs {
		if l == f.rejects {
			f.streams[l] = declaredStream(f.address()+".rejects", l.Columns)
		} else {
			f.streams[l] = declaredStream(f.address(), l.Columns)
		}
	}
}

// saveRejects gives a block's rejects to a file, where DataStage would have dropped or damaged those rows.
func (f *flow) saveRejects(address, why string) {
	name := strings.TrimSuffix(strings.ReplaceAll(address[strings.IndexByte(address, '.')+1:], ".", "_"), "_rejects")
	f.body.add("target", "file", f.stageNames.fresh(name+"_rejects")).set("input", address).set("path", append(f.rejectsPath(), piece{text: "/" + name + ".csv"}).String())
	f.find("%s; they are written to %s.csv among the job's rejects", why, name)
}

// rejectsFolder is the parameter by which each use of a container has its own.
const rejectsFolder = "rejects_folder"

func (f *flow) rejectsPath() template {
	folder := template{{text: "rejects/" + f.unit.name}}
	if f.Kind == datastage.Container {
		return template{{value: f.use(f.declare(datastage.Parameter{Name: rejectsFolder, Default: fromEnv}))}}
	} else if f.design.Instances {
		return append(folder, piece{value: f.named(invocationID)})
	}
	return folder
}
