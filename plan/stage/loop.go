package stage

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

type loopSpec struct {
	lang.Block
	While     lang.RowText   `hcl:"while,required" doc:"Tested before each turn. A row for which it is never true gives no rows."`
	Variables []variableSpec `hcl:"variable" doc:"Set in each turn. One with initial, which may read the row, carries from turn to turn."`
	MaxTurns  lang.Count     `hcl:"max_turns" doc:"More turns for one row fail the job; 10,000 by default."`
}

const defaultMaxTurns = 10_000

// loopStart returns the index of the first step that runs in each turn, or -1.
func (t *transformer) loopStart() int {
	return slices.IndexFunc(t.steps, func(step op.Step) bool { return step.Action == op.While })
}

func (t *transformer) deriveLoop() {
	if len(t.Loops) == 0 {
		return
	}
	s, spec := t.stage, &t.Loops[0]
	for _, other := range t.Loops[1:] {
		s.diags().Error(diag.DuplicateName, other.Head, "the stage has a loop already").WithFix("Put this one in a second transformer.")
	}
	inRow := t.names(t.input.Shape)
	t.checkFresh(spec.Label)
	counter := s.newColumn(spec.Name, schema.Of(schema.Int64))
	t.loop, t.variables = &op.Loop{Counter: counter.ID, MaxTurns: cmp.Or(spec.MaxTurns.Value, defaultMaxTurns)}, append(t.variables, counter)
	kept := make([]*op.LoopVariable, len(spec.Variables))
	for i := range spec.Variables {
		v := &spec.Variables[i]
		if t.checkFresh(v.Label); !v.Initial.Set {
			continue
		}
		if initial, previous := t.declare(v, t.scope(inRow, v.Label).Compile(&v.Initial)); initial != nil {
			s.origins.note(previous.ID, initial.Columns()...)
			kept[i] = &op.LoopVariable{Type: previous.Type, Initial: t.define("initial", v.Label, initial, 0).ID, Previous: previous.ID}
		}
	}
	if condition := t.scope(t.namesAbove(spec.Variables), spec.Label).Condition(&spec.While); condition != nil {
		t.steps = append(t.steps, op.Step{Action: op.While, Expr: condition, Label: "loop " + spec.Name})
	}
	for i, v := range kept {
		if v == nil {
			t.deriveVariable(spec.Variables[i:], nil)
			continue
		}
		v.Current = t.deriveVariable(spec.Variables[i:], &vector.Column{ID: v.Previous, Type: v.Type}).Column
		t.loop.Variables = append(t.loop.Variables, *v)
	}
}
