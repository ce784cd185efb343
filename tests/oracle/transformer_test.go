package oracle

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

func (j *job) filter() []string {
	in := j.input()
	pool := termsOf(in.Columns)
	return j.arranged(in, nil, append(j.outputs(pool), set("where", j.condition(pool)), j.rejecting(), j.selecting(in.Columns))...)
}

func (j *job) outputs(pool terms) (settings []string) {
	for j.oneIn(4) && len(settings) < 2 {
		settings = append(settings, named("output", j.fresh("o"), set("where", j.condition(pool)),
			j.maybe(3, block("columns", set(j.fresh("x"), j.expression(pool).text))), j.maybe(6, set("number", j.fresh("x")))))
	}
	if len(settings) > 0 {
		settings = append(settings, j.maybe(2, named("output", j.fresh("o"), "otherwise = true")), j.choose("match", "first"))
	}
	return settings
}

func (j *job) transformer() []string {
	in := j.input()
	pool, settings := termsOf(in.Columns), []string{j.rejecting()}
	var keys link.Columns
	carries, looks := j.oneIn(4), j.oneIn(4)
	if carries || looks {
		if keys = j.keys(in); j.oneIn(4) {
			keys = nil
		}
		settings = append(settings, "keys = "+list(keys.Names()), "input = "+in.Address, j.partitioner(in.Columns, keys))
		if in.Sort == nil || j.oneIn(2) {
			settings = append(settings, "sort = "+j.order(in.Columns, keys))
		}
	} else {
		settings = j.arranged(in, nil, settings...)
	}
	var shown terms
	if looks {
		yesOrNo := schema.Of(schema.Bool)
		shown = some(j.dice, 2, terms{opaque("first_in_group()", yesOrNo), opaque("last_in_group()", yesOrNo), j.total(pool), opaque("row_number()", schema.Of(schema.Int64))})
		pool = append(pool, shown...)
	}
	for n := 0; n < 2 && (j.oneIn(5) || carries && n == 0); n++ {
		setting, variable := j.variable(pool, carries)
		settings, pool, shown = append(settings, setting), append(pool, variable), append(shown, variable)
	}
	if j.oneIn(8) {
		var loop string
		loop, pool = j.loop(pool)
		settings, shown = append(settings, loop), append(shown, pool[len(pool)-1])
	}
	settings = append(settings, j.maybe(5, named("reject", "unwanted", set("when", j.condition(pool)))), j.maybe(5, set("where", j.condition(pool))))
	return slices.Concat(settings, j.derivations(in, pool, shown), j.outputs(pool), []string{j.maybe(10, set("number", j.fresh("x")))})
}

// derivations shows some terms in columns of their own, and computes others, some of which replace a column.
func (j *job) derivations(in known, pool, shown terms) []string {
	var columns []string
	for _, x := range shown {
		columns = append(columns, set(j.fresh("x"), x.text))
	}
	for range 1 + j.below(3) {
		columns = append(columns, set(j.fresh("x"), j.expression(pool).text))
	}
	settings := []string{block("columns", columns...)}
	if c := pick(j.dice, in.Columns...); j.oneIn(4) {
		settings = append(settings, named("column", c.Name, "type = "+j.sized(c.Type.Kind).OrNull(!j.oneIn(4)).String(), set("value", j.fitting(pool, c.Type))))
	}
	return settings
}

// variable carries in the ways that the engine guesses at, and in others.
func (j *job) variable(pool terms, carries bool) (string, term) {
	name := j.fresh("v")
	if !carries {
		value := j.expression(pool)
		return named("variable", name, set("value", value.text)), opaque(name, value.Type)
	}
	x := pick(j.dice, pool...)
	t := pick(j.dice, x.Type, j.sized(x.Type.Kind)).OrNull(!j.oneIn(3))
	if t.IsString() { // or it could double with each row
		t = schema.Type{Kind: schema.String, Length: 60, Nullable: t.Nullable}
	}
	v := opaque(name, t)
	values := []string{x.text, fmt.Sprintf("%s ? %s : %s", j.condition(pool), name, x.text), fmt.Sprintf("greatest(%s, %s) ?? %[1]s", name, x.text), j.fitting(append(slices.Clip(pool), v), t)}
	if t.IsNumber() || t.IsString() {
		values = append(values, name+" + "+x.text, fmt.Sprintf("%s ? %s + (%s ?? %[2]s) : %[3]s", j.condition(pool), name, x.text))
	}
	initial := j.typedLiteral(t).text
	if t.Nullable && j.oneIn(4) {
		initial = "nil"
	}
	// One that is read above the place where it is set reads as it was the row before.
	before := named("variable", j.fresh("v"), set("value", name))
	return j.maybe(4, before+"\n") + named("variable", name, "type = "+t.String(), set("initial", initial), set("value", pick(j.dice, values...))), v
}

func (j *job) loop(pool terms) (string, terms) {
	turn := opaque(j.fresh("i"), schema.Of(schema.Int64))
	while := fmt.Sprintf("%s <= (%s ? %d : %d)", turn.text, j.condition(pool), j.below(4), j.below(4))
	j.rows, pool = 3*j.rows, append(slices.Clip(pool), turn)
	settings := []string{set("while", while), j.maybe(30, "max_turns = 2")}
	if j.oneIn(2) {
		setting, variable := j.variable(pool, !j.oneIn(3))
		settings, pool = append(settings, setting), append(pool, variable)
	}
	return named("loop", turn.text, settings...), pool
}
