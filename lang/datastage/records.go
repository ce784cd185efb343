package datastage

import (
	"cmp"
	"slices"
	"strings"
)

// record is a block of a DSX file, or the same in XML.
type record struct {
	collection string // that a subrecord is in
	fields     Properties
	members    []*record
}

func (r *record) get(name string) string {
	for i := range r.fields {
		if r.fields[i].Name == name {
			return r.fields[i].Value
		}
	}
	return ""
}

func (r *record) number(name string) int { return Properties{{Value: r.get(name)}}.Number("") }

// in returns the members of a collection or, for no name, the records.
func (r *record) in(collection string) (found []*record) {
	for _, member := range r.members {
		if member.collection == collection {
			found = append(found, member)
		}
	}
	return found
}

func (r *record) asset() Asset {
	return Asset{
		Name: r.get("Identifier"), Description: paragraphs(cmp.Or(r.get("Description"), r.get("ShortDesc")), r.get("FullDescription")),
		Modified: r.get("DateModified") + "T" + strings.ReplaceAll(r.get("TimeModified"), ".", ":"),
	}
}

func paragraphs(first, second string) string {
	return strings.TrimSpace(strings.TrimSpace(first) + "\n\n" + strings.TrimSpace(second))
}

var blockReaders = map[string]func(*Export, *record){
	"DSJOB":             func(e *Export, r *record) { e.Jobs = append(e.Jobs, jobOf(r, "")) },
	"DSSHAREDCONTAINER": func(e *Export, r *record) { e.Jobs = append(e.Jobs, jobOf(r, Container)) },
	"DSTABLEDEFS":       eachRecord(func(e *Export, r *record) { e.Tables = append(e.Tables, &Table{r.asset(), r.columns()}) }),
	"DSPARAMETERSETS": eachRecord(func(e *Export, r *record) {
		e.ParameterSets = append(e.ParameterSets, &ParameterSet{r.asset(), r.parameters(), valueFiles(r.get("ParamValues"))})
	}),
	"DSROUTINES":   eachRecord(func(e *Export, r *record) { e.addRoutine(r, r.get("Source")) }),
	"DSTRANSFORMS": eachRecord(func(e *Export, r *record) { e.addRoutine(r, "Ans = "+strings.ReplaceAll(r.get("Definition"), "%", "")) }),
	"DSDATACONNECTIONS": eachRecord(func(e *Export, r *record) {
		e.Connections = append(e.Connections, &Connection{r.asset(), r.get("StageType"), slices.Concat(r.fields, r.arguments("Parameters"))})
	}),
}

func eachRecord(add func(*Export, *record)) func(*Export, *record) {
	return func(e *Export, block *record) {
		for _, r := range block.in("") {
			add(e, r)
		}
	}
}

func (e *Export) addBlock(kind string, block *record) {
	if add := blockReaders[kind]; add != nil {
		add(e, block)
	}
}

func (e *Export) addRoutine(r *record, code string) {
	routine := &Routine{Asset: r.asset(), Code: code}
	for _, argument := range r.in("Arguments") {
		routine.Arguments = append(routine.Arguments, argument.get("Name"))
	}
	e.Routines = append(e.Routines, routine)
}

func (r *record) parameters() (all []Parameter) {
	for _, p := range r.in("Parameters") {
		all = append(all, Parameter{Name: p.get("Name"), Prompt: p.get("Prompt"), Default: p.get("Default"), Type: parameterTypes[p.get("ParamType")]})
	}
	return all
}

func (r *record) arguments(collection string) (all Properties) {
	for _, a := range r.in(collection) {
		all = append(all, Property{Name: a.get("Name"), Value: cmp.Or(a.get("DisplayValue"), a.get("Description"))})
	}
	return all
}

func (r *record) column() Column {
	occurs := r.get("Occurs")
	c := declaration{
		sqlType: cmp.Or(r.get("SqlType"), "12"), length: r.number("Precision"), scale: cmp.Or(r.number("Scale"), r.number("ColScale")), nullable: r.get("Nullable") == "1" || r.get("Nullable") == "2",
		extended: r.get("ExtendedPrecision") == "1", nested: occurs != "" && occurs != "0" || r.get("OccursVarying") == "1" || r.get("Group") == "1",
	}.column(r.get("Name"))
	c.Description, c.Key, c.Format, c.Table = r.get("Description"), r.number("KeyPosition") > 0, r.get("APTFieldProp"), r.get("TableDef")
	c.Derivation, c.Lookup, c.Caseless = cmp.Or(r.get("Derivation"), r.get("Expression")), r.get("KeyExpression"), r.get("PKeyIsCaseless") == "1"
	c.Purpose, c.Expiry = Purpose(r.number("SCDPurpose")), cmp.Or(r.get("Expire"), r.get("SCDExpireDerivation"))
	return c
}

func (r *record) columns() (all []Column) {
	for _, c := range r.in("Columns") {
		all = append(all, c.column())
	}
	return all
}

func (r *record) variables(collection string) (all []Variable) {
	for _, v := range r.in(collection) {
		all = append(all, Variable{v.column(), v.get("InitialValue")})
	}
	return all
}

// structural is the fields that the model has in other ways, or that only lay out the canvas.
var structural = []string{
	"Identifier", "OLEType", "Readonly", "Name", "Description", "NextID", "NextRecordID", "InputPins", "OutputPins", "Partner", "StageType", "LinkType", "LeftTextPos", "TopTextPos",
	"Properties", "MetaBag", "Columns", "StageVars", "LoopVars", "LoopCondition", "ParameterValues", "Variables", "SourceID", "SourceColumns", "ParsedConstraint",
}

// settings returns the record's own fields, its properties and those of its MetaBag that have a meaning.
func (r *record) settings() (ps Properties) {
	for _, f := range r.fields {
		if !slices.Contains(structural, f.Name) {
			ps = append(ps, f)
		}
	}
	for _, member := range r.members {
		if name := member.get("Name"); member.collection == "Properties" || member.collection == "MetaBag" && slices.Contains(meaningful, name) {
			ps = ps.with(name, member.get("Value"))
		}
	}
	return ps
}

// meaningful is the part of a MetaBag that is neither generated code nor tuning.
var meaningful = []string{"SchemaFormat", "RTColumnProp", "Part/Col", "Sort", "SortAdv", "Execmode", "OldNullHandling", "LookupOperator"}

var jobKinds = map[string]Kind{"0": Server, "": Server, "1": Mainframe, "2": Sequence, "3": Parallel}

// newJob returns one with what the classic formats say of a job in the same words.
func newJob(asset Asset, kind Kind, root Properties) *Job {
	j := &Job{
		Asset: asset, Kind: kind, Folder: strings.Trim(strings.ReplaceAll(root.Get("Category"), `\`, "/"), "/"),
		Instances: root.On("AllowMultipleInvocations"), AfterSuccess: root.On("ControlAfterSubr"), HandlesFailures: strings.Contains(root.Get("JobSeqCodeGenOpts"), "handleaborts"),
	}
	if kind != Sequence {
		j.Control = root.Get("JobControlCode")
	}
	return j
}

func subroutineOf(text string) Subroutine {
	name, argument, _ := strings.Cut(strings.TrimSpace(text), `\`)
	return Subroutine{strings.TrimPrefix(name, "DSU."), argument}
}

// jobOf reads a job, or else something of a kind.
func jobOf(block *record, kind Kind) *Job {
	byID, records := map[string]*record{}, block.in("")
	for _, r := range records {
		byID[r.get("Identifier")] = r
	}
	root, asset := cmp.Or(byID["ROOT"], &record{fields: Properties{{Name: "JobType", Value: "3"}}}), block.asset()
	asset.Description = root.asset().Description
	j := newJob(asset, cmp.Or(kind, jobKinds[root.get("JobType")], Mainframe), root.fields)
	j.Parameters, j.Before, j.After = root.parameters(), subroutineOf(root.get("BeforeSubr")), subroutineOf(root.get("AfterSubr"))
	g, stages := &graph{}, map[string]*Stage{}
	for _, r := range records {
		ends := func(list string) (pins []pin) {
			for id := range strings.SplitSeq(r.get(list), "|") {
				if p := byID[id]; p != nil {
					pins = append(pins, pin{id, p.get("Partner"), &Link{Name: p.get("Name"), Kind: LinkKind(p.number("LinkType")), Columns: p.columns()}, p.settings()})
				}
			}
			return pins
		}
		switch oleType := r.get("OLEType"); {
		case oleType == "CAnnotation":
			j.Annotations = append(j.Annotations, r.get("AnnotationText"))
		case r.get("InputPins")+r.get("OutputPins")+r.get("StageType") != "" || strings.HasSuffix(oleType, "Stage"):
			s := r.stage()
			stages[r.get("Identifier")], j.Stages = s, append(j.Stages, s)
			g.add(r.get("Identifier"), s, ends("InputPins"), ends("OutputPins"))
		}
	}
	g.pair()
	for _, r := range records {
		if use, edge := stages[r.get("Identifier")], stages[r.get("Container")]; use != nil && edge != nil && use.Type == ContainerUse {
			j.inlineWithin(use, edge)
		}
	}
	return j
}

func (r *record) stage() *Stage {
	s := &Stage{
		Name: r.get("Name"), Type: cmp.Or(r.get("StageType"), r.get("OLEType")), Description: r.get("Description"), Properties: r.settings(),
		Variables: r.variables("StageVars"), LoopVariables: r.variables("LoopVars"), Arguments: slices.Concat(r.arguments("ParameterValues"), r.arguments("Variables")),
	}
	for _, condition := range r.in("LoopCondition") {
		s.LoopCondition = condition.get("Expression")
	}
	switch r.get("OLEType") {
	case "CContainerStage":
		s.Type = ContainerUse
	case "CContainerView":
		s.Type = ContainerEdge
	}
	return s
}

// inlineWithin is inline for a container whose stages are among the job's already.
func (j *Job) inlineWithin(use, edge *Stage) {
	j.Stages = slices.DeleteFunc(j.Stages, func(s *Stage) bool { return s == edge })
	j.inline(use, &Job{Stages: []*Stage{edge}})
}

// pin is one end of a link.
type pin struct {
	id, partner string // the partner is STAGE|PIN, or only STAGE
	link        *Link
	settings    Properties
}

// graph pairs the ends of a job's links.
type graph struct {
	outputs map[[2]string]*Link // by the stage's id, and either the pin's or the link's name
	inputs  []input
}

type input struct {
	pin
	stage *Stage
}

func (g *graph) add(id string, s *Stage, inputs, outputs []pin) {
	if g.outputs == nil {
		g.outputs = map[[2]string]*Link{}
	}
	for _, p := range outputs {
		connect(p.link, s, nil)
		p.link.Out, p.link.Kind, g.outputs[[2]string{id, p.id}], g.outputs[[2]string{id, "/" + p.link.Name}] = p.settings, Stream, p.link, p.link
	}
	for _, p := range inputs {
		g.inputs = append(g.inputs, input{p, s})
	}
}

func (g *graph) pair() {
	for _, in := range g.inputs {
		stage, pinID, _ := strings.Cut(in.partner, "|")
		l := cmp.Or(g.outputs[[2]string{stage, pinID}], g.outputs[[2]string{stage, "/" + in.link.Name}])
		if l == nil || l.To != nil {
			l = in.link
		} else if len(l.Columns) == 0 {
			l.Columns = in.link.Columns
		}
		l.Kind, l.In = cmp.Or(in.link.Kind, Stream), in.settings
		connect(l, nil, in.stage)
	}
}
