package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// parameter is one of a job, of a parameter set or of a container's use.
type parameter struct {
	*lang.Binding
	formula lang.Formula // its default or its argument, if it has one
	inner   bool         // it is a container's
	fixed   bool         // the SQL is right only for its present value
	marker  string       // once it is used
	view    string       // that checks a value, if its type needs one
}

// parameters is those of a job.
type parameters struct {
	refused *refusals
	all     map[string]*parameter // by address
	used    []*parameter          // each after those that its formula reads
	paths   map[string]lang.Formula
	markers map[string]bool
}

// parametersOf finds which parameters can wait for the run: those that only row expressions and the parts of paths read.
func parametersOf(p *plan.Plan, refused *refusals) *parameters {
	ps := &parameters{refused: refused, all: map[string]*parameter{}, paths: map[string]lang.Formula{}, markers: map[string]bool{}}
	for _, b := range p.Parameters {
		if b.Parameter.Name != "" { // else it chooses a set's values, which are then the defaults
			ps.use(ps.of(b).Address())
		}
	}
	for _, b := range p.Parameters {
		if b.Parameter.Name != "" && b.Known() && b.From == "--set" {
			ps.fix(b, b.Parameter.Head)
		}
	}
	for _, s := range p.Stages {
		for _, b := range s.Scope().Bindings() {
			if b.Naming == "" && b.Parameter.Name != "" {
				ps.of(b)
			}
		}
		ps.readSettings(s, s.Body)
	}
	return ps
}

func (ps *parameters) readSettings(s *stage.Stage, body *hclsyntax.Body) {
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		switch value := body.Attributes[name].Expr; name {
		case "description":
		case "path":
			formula, _ := s.Scope().Formula(value, ps.fix) // what has no value is reported there
			ps.paths[s.Address()] = formula
			ps.useAll(formula)
		default:
			for _, b := range s.Scope().Reads(value) {
				ps.fix(b, value.Range())
			}
		}
	}
	for _, block := range body.Blocks {
		ps.readSettings(s, block.Body)
	}
}

func (ps *parameters) of(b *lang.Binding) *parameter {
	if p := ps.all[b.Address()]; p != nil {
		return p
	}
	p := &parameter{Binding: b, inner: b.Address() != b.Name}
	ps.all[b.Address()] = p
	var known bool
	if p.formula, known = b.Formula(ps.fix); !known {
		ps.refused.refuse(b.Parameter.Head, "the value of %s", b.Name).WithFix("Write it as a template of constants, parameters and env(), or fix it with --set.")
	}
	for _, read := range bindingsOf(p.formula) {
		ps.of(read)
	}
	return p
}

func bindingsOf(formula lang.Formula) (read []*lang.Binding) {
	for _, part := range formula {
		if read = append(read, bindingsOf(part.Fallback)...); part.Binding != nil {
			read = append(read, part.Binding)
		}
	}
	return read
}

// fix notes that a binding's present value shapes the job at some place.
func (ps *parameters) fix(b *lang.Binding, at hcl.Range) {
	if b.Naming != "" {
		return
	}
	switch p := ps.of(b); {
	case p.fixed:
	case b.Secret():
		ps.refused.refuse(at, "the value of the secret %s", b.Name).WithFix("Give it when the job runs, and read it only in row expressions and paths.")
	case !b.Known():
		ps.refused.refuse(at, "a setting that waits for %s", b.Name).WithFix("Only row expressions and the parts of a path can wait for the run. Fix the value with --set.")
	default:
		p.fixed = true
		for _, read := range bindingsOf(p.formula) {
			ps.fix(read, at)
		}
	}
}

// use has the driver work out a parameter's value.
func (ps *parameters) use(address string) *parameter {
	p := ps.all[address]
	if p.marker == "" {
		ps.useAll(p.formula)
		p.marker, ps.used = sql.Unique("param_"+address, ps.markers), append(ps.used, p)
	}
	return p
}

func (ps *parameters) useAll(formula lang.Formula) {
	for _, b := range bindingsOf(formula) {
		ps.use(ps.of(b).Address())
	}
}

// unknowns returns the inputs that take their values from the parameters that are not fixed.
func (ps *parameters) unknowns() map[string]lang.Passed {
	passed := map[string]lang.Passed{}
	for _, p := range ps.all {
		if !p.fixed && !p.inner {
			passed[p.Name] = lang.Passed{Unknown: true}
		}
	}
	return passed
}

func (ps *parameters) notes(unit *lang.Job) (notes []string) {
	for _, p := range ps.used {
		if p.fixed && !p.inner {
			notes = append(notes, fmt.Sprintf("%s is exported for %s = %q, and refuses any other value", unit.Address(), p.Name, p.Passed().Text))
		}
	}
	return notes
}

// check returns a table of one row with the text that is :given, as a file would spell it, and its fault. Any text is a string.
func (p *parameter) check(script *sql.Script) string {
	text := schema.Of(schema.String)
	if p.Type().Required() == text {
		return ""
	}
	scope := script.NewScope()
	value := scope.Convert(sql.Operand{SQL: script.Called("given", scope.Let(script.Cast(":given", text))), Type: text}, p.Type(), nil)
	spelled := scope.Spell(value.Operand, nil)
	return script.Selected(scope.Over("range(1)"), []sql.Named{{Value: spelled.SQL, Name: "value"}, {Value: sql.First(value.Fault, "NULL"), Name: "fault"}})
}
