package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

func rowNumber() value {
	return value{text: "row_number()", e: variable("", schema.Of(schema.Int64)).e}
}

// transforming is a transformer as it is translated.
type transforming struct {
	*flow
	rows      stream
	links     map[string]func(column string) value // the inputs, by name
	variables map[string]value                     // by DataStage's name, as they read at the present step
	taken     namer
	output    *datastage.Link // that is being translated

	ordered, numbered, mayFail bool // it needs the rows one after another; it counts them; it can reject one
}

func (f *flow) transformer() {
	f.basic = f.basic || f.is("PxSVTransformer")
	f.heed("MaxLoopIterations", "BlockSize", "BlockSizeSelectedType", "SKKeySourceType", "SurKeyStateFile", "StateFile", "InitialValue", "MaxRejectLogMessages")
	if f.on("OldNullHandling") {
		f.find("with legacy null handling, DataStage dropped each row that gave an expression a null; such a row now goes on with a null, if its column can hold one")
	}
	rows, arrange := f.rowWise()
	t := &transforming{flow: f, rows: rows, variables: map[string]value{}, taken: namer{}}
	t.links = map[string]func(string) value{f.stage.Inputs[0].Name: func(name string) value { return t.rows.get(name) }}
	if len(f.inputs) > 1 {
		t.lookUp()
	}
	t.numberKeys()
	for _, c := range t.rows.columns {
		t.taken.fresh(c.name)
	}
	b := arrange(f.over("transformer", t.rows))
	f.names = t.named
	t.addVariables(b, f.stage.Variables, false)
	if condition := strings.TrimSpace(f.stage.LoopCondition); condition != "" {
		t.addLoop(b, condition)
	}
	outputs := t.addOutputs(b)
	t.stateOrder(b)
	for i, l := range f.outputs {
		f.streams[l] = outputs[i]
	}
	if f.names = nil; f.rejects != nil {
		f.handRejects(f.rejects, f.address()+".rejects", t.rows)
	} else if t.mayFail {
		f.saveRejects(f.address()+".rejects", "DataStage dropped or damaged the rows for which a derivation has no value that fits")
	}
}

// expressions returns the texts of all that the stage computes.
func (t *transforming) expressions() (texts []string) {
	for _, v := range slices.Concat(t.stage.Variables, t.stage.LoopVariables) {
		texts = append(texts, v.Derivation)
	}
	for _, l := range t.outputs {
		texts = append(texts, l.Out.Get("Constraint"))
		for _, c := range l.Columns {
			texts = append(texts, c.Derivation)
		}
	}
	return append(texts, t.stage.LoopCondition)
}

// nextKey is the column that NextSurrogateKey reads.
const nextKey = temporary + "key"

// numberKeys gives each row a key, if any expression asks for one.
func (t *transforming) numberKeys() {
	all := strings.ToLower(strings.Join(t.expressions(), "\n"))
	if calls := strings.Count(all, "nextsurrogatekey"); calls == 0 {
		return
	} else if calls > 1 || t.stage.LoopCondition != "" {
		t.gap("NextSurrogateKey is called more than once for a row", "")
	}
	name := t.stageNames.fresh(t.name + "_keys")
	b := t.body.add("stage", "surrogate_key", name).set("input", t.rows.link).set("sort", spellOrder(t.rows.order)).text("column", nextKey)
	t.stateKeys(b, t.get("SKKeySourceType"), t.get("SurKeyStateFile", "StateFile"))
	t.rows = t.rows.from("stage."+name, nil)
	t.rows.columns = append(t.rows.columns, column{name: nextKey, Type: schema.Of(schema.Int64)})
}

// named resolves a column, a variable, or a call that asks for the row's place. A call comes in lower case, with its translated argument.
func (t *transforming) named(name string) (value, bool) {
	link, column, _ := strings.Cut(name, ".")
	if v, isVariable := t.variables[name]; isVariable {
		return v, true
	} else if t.links[link] != nil && column != "" {
		return t.links[link](column), true
	}
	function, argument, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	switch strings.ToLower(function) {
	case "@inrownum":
		t.numbered = true
		return rowNumber(), true
	case "@outrownum":
		return t.outputNumber(), true
	case "@iteration":
		v, inLoop := t.variables["@ITERATION"]
		return v, inLoop
	case "nextsurrogatekey":
		return t.rows.get(nextKey), true
	case "lastrow", "lastrowingroup":
		if t.ordered = true; argument != "" && !slices.Contains(namesOf(t.rows.order), argument) {
			t.assume("Where the job does not sort for LastRowInGroup, the rows came sorted on its column")
			t.rows.order = t.rows.grouped(ascending([]string{argument}))
		}
		return value{text: "last_in_group(" + argument + ")", e: variable("", schema.Of(schema.Bool)).e}, true
	}
	for _, declared := range slices.Concat(t.stage.Variables, t.stage.LoopVariables) { // DataStage is not strict about case
		if v, isSet := t.variables[declared.Name]; isSet && strings.EqualFold(declared.Name, name) && findParameter(t.parameters, name) == nil {
			return v, true
		}
	}
	return value{}, false
}

// outputNumber is @OUTROWNUM. On a link that takes only some rows, a variable counts them.
func (t *transforming) outputNumber() value {
	if t.output == nil || t.stage.LoopCondition != "" || t.output.Out.On("Reject") {
		return spoilt("@OUTROWNUM is translated only in the columns of a link, outside a loop")
	}
	constraint, key := t.output.Out.Get("Constraint"), "@OUTROWNUM "+t.output.Name
	if t.numbered = true; constraint == "" {
		return rowNumber()
	}
	if _, counting := t.variables[key]; !counting {
		link := t.output
		t.output, t.ordered = nil, true
		count := variable(t.taken.fresh(identifier(link.Name)+"_rows"), schema.Of(schema.Int64))
		next := choose(t.condition(t.expression(constraint)), call("+", count, whole(1)), count)
		counter := newBlock("variable", count.text).text("initial", "0").set("value", t.written(next, "@OUTROWNUM", constraint))
		t.main.blocks = slices.Insert(t.main.blocks, len(t.stage.Variables), counter)
		t.variables[key], t.output = count, link
	}
	return t.variables[key]
}

// reads reports whether an expression names a variable.
func reads(text, variable string) bool {
	e, _ := parse(text)
	return e != nil && e.Any(func(part *datastage.Expression) bool {
		return part.Form == datastage.Name && strings.EqualFold(part.Text, variable)
	})
}

// addVariables adds a stage's or a loop's. One carries if it is read before it is set, and can be null only if its value can.
func (t *transforming) addVariables(b *block, variables []datastage.Variable, inLoop bool) {
	names, carries, nullable := make([]string, len(variables)), make([]bool, len(variables)), make([]bool, len(variables))
	for i, v := range variables {
		names[i] = t.taken.fresh(identifier(v.Name))
		carries[i] = v.Derivation != "" && (inLoop && reads(t.stage.LoopCondition, v.Name) ||
			slices.ContainsFunc(variables[:i+1], func(above datastage.Variable) bool {
				return strings.Contains(strings.ToLower(above.Derivation), strings.ToLower(v.Name)) && reads(above.Derivation, v.Name)
			}))
	}
	values, initials := make([]value, len(variables)), make([]value, len(variables))
	for settled := false; !settled; {
		for i, v := range variables {
			if initials[i] = t.initial(v); carries[i] || v.Derivation == "" {
				nullable[i] = nullable[i] || initials[i].kind().Nullable
				t.variables[v.Name] = variable(names[i], v.Type.OrNull(nullable[i]))
			}
			if v.Derivation == "" { // it is a constant, even above its place
				t.variables[v.Name] = initials[i]
			}
		}
		settled = true
		for i, v := range variables {
			if values[i] = initials[i]; v.Derivation != "" {
				values[i] = t.variableValue(v)
			}
			if carries[i] && values[i].kind().Nullable && !nullable[i] {
				nullable[i], settled = true, false
			}
			read := variable(names[i], cmp.Or(values[i].kind(), v.Type))
			if read.fine = v.Microseconds; carries[i] {
				read.e = t.variables[v.Name].e
			}
			t.variables[v.Name] = read
		}
	}
	for i, v := range variables {
		declared := b.add("variable", names[i]).comment(v.Description)
		if carries[i] {
			declared.set("type", v.Type.OrNull(nullable[i]).String()).set("initial", t.written(initials[i], v.Name, v.Initial))
			t.ordered = t.ordered || !inLoop
		}
		if carries[i] && inLoop {
			t.assume("A loop's variables start again for each row")
		}
		declared.set("value", t.written(values[i], v.Name, cmp.Or(v.Derivation, v.Initial)))
		t.mayFail = t.mayFail || values[i].mayFail()
	}
}

func (t *transforming) initial(v datastage.Variable) value {
	if v.Type.Nullable = true; strings.TrimSpace(v.Initial) == "" || v.Type.IsTemporal() && strings.Trim(v.Initial, `"' `) == "" {
		return t.store(typeDefault(v.Type), v.Column)
	}
	return t.store(t.derivation(v.Initial, v.Column), v.Column)
}

var validation = lazy.Regexp(`(?i)IsValid(?:Date|Time|Timestamp|Decimal)\s*\(\s*(\w+)\s*[,)]`)

// variableValue is null, and rejects no row, where the stage goes on to ask whether the variable is valid.
func (t *transforming) variableValue(v datastage.Variable) value {
	v.Type.Nullable = true
	result := t.store(t.derivation(v.Derivation, v.Column), v.Column)
	if !result.mayFail() {
		return result
	}
	for _, asked := range validation().FindAllStringSubmatch(strings.Join(t.expressions(), "\n"), -1) {
		if strings.EqualFold(asked[1], v.Name) {
			return call("try", result)
		}
	}
	return result
}

func (t *transforming) addLoop(b *block, condition string) {
	turn := t.taken.fresh("iteration")
	loop := b.add("loop", turn)
	t.variables["@ITERATION"] = variable(turn, schema.Of(schema.Int64))
	t.addVariables(loop, t.stage.LoopVariables, true)
	while := t.condition(t.expression(condition))
	loop.set("while", t.written(while, "the loop's condition", condition))
	t.mayFail = t.mayFail || while.mayFail()
}

// addOutputs adds each link's. A lone one is the stage's own.
func (t *transforming) addOutputs(stage *block) (outputs []stream) {
	unmatched, allConstrained := truth(true), true
	for i, l := range t.outputs {
		b, address := stage, t.address()
		if len(t.outputs) > 1 {
			name := outputName(l, t.outputs[:i])
			b, address = stage.add("output", name), address+"."+name
		}
		t.output = nil
		switch constraint := strings.TrimSpace(l.Out.Get("Constraint")); {
		case constraint != "":
			where := t.condition(t.expression(constraint))
			b.set("where", t.written(where, "the constraint of "+l.Name, constraint))
			t.mayFail = t.mayFail || where.mayFail()
			if unmet := call("not", orElse(where, truth(false))); unmatched.text == "true" {
				unmatched = unmet
			} else {
				unmatched = both(unmatched, unmet)
			}
		case !l.Out.On("Reject"):
			unmatched, allConstrained = truth(false), false
		case i > 0 && i == len(t.outputs)-1 && allConstrained:
			b.flag("otherwise", true)
		default:
			t.assume("An Otherwise link takes the rows that no link before it took")
			b.set("where", t.written(unmatched, "the link "+l.Name, "Otherwise"))
			unmatched, allConstrained = truth(false), false
		}
		if l.Out.On("RowLimit") {
			t.gap("the link "+l.Name+" stops the job after some rows; write an assert stage with max_rows", "RowLimit = "+l.Out.Get("RowLimit"))
		}
		t.output = l
		rows, mayFail := t.compute(b, address, t.rows, t.lines(l, t.rows, t.columnValue))
		outputs, t.mayFail = append(outputs, rows), t.mayFail || mayFail
	}
	return outputs
}

// outputName returns that of a link's output, which differs from those of the links before it.
func outputName(l *datastage.Link, before []*datastage.Link) string {
	names := namer{"rejects": true, "duplicates": true}
	for _, other := range before {
		names.fresh(identifier(other.Name))
	}
	return names.fresh(identifier(l.Name))
}

func (t *transforming) columnValue(c datastage.Column) value {
	if strings.TrimSpace(c.Derivation) == "" && t.rows.index(c.Name) >= 0 && t.output.In.On("RTColumnProp") {
		return t.rows.get(c.Name)
	} else if strings.TrimSpace(c.Derivation) == "" {
		return spoilt("it has no derivation")
	}
	return t.derivation(c.Derivation, c)
}

// stateOrder has the stage take its rows as DataStage did on one node.
func (t *transforming) stateOrder(b *block) {
	if !t.ordered && !t.numbered {
		return
	}
	if t.stage.Properties.Get("Execmode") != "seq" && t.Kind != datastage.Server {
		t.find("DataStage counted rows, and kept variables, in each partition; this does so once, as on one node")
	}
	order := t.rows.order
	if order == nil && !t.rows.sequenced && t.ordered {
		t.find("its variables depend on the order of rows that have none; they are sorted on all their columns")
		order = ascending(t.rows.names())
	}
	if t.ordered {
		b.set("partition", "single")
	}
	b.set("sort", spellOrder(order))
}
