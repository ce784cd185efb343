package diff

import (
	"cmp"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// compareHeaders compares what callers see: the parameters, and the batch.
func compareHeaders(before, after *plan.Header) (changes []Change) {
	add := func(class Class, what, was, is string) {
		changes = append(changes, Change{Class: class, What: what, Words: byWord(was, is), At: after.Definition.Head})
	}
	paired(before.Definition.Parameters, after.Definition.Parameters, func(p lang.Parameter) string { return p.Name }, func(was, is *lang.Parameter) {
		switch name := "the parameter " + cmp.Or(was, is).Name; {
		case is == nil:
			add(Breaking, name+" is gone", "", "")
		case was == nil && is.Default.Set:
			add(Additive, name+" is new", "", is.Type.Type.String())
		case was == nil || was.Default.Set && !is.Default.Set:
			add(Breaking, name+" must now be given", "", "")
		case was.Type.Type != is.Type.Type:
			add(Breaking, name, was.Type.Type.String(), is.Type.Type.String())
		}
	})
	key := func(h *plan.Header) string {
		if h.Batch == nil {
			return ""
		}
		return h.Batch.String()
	}
	if key(before) != key(after) {
		add(Breaking, "the batch's key, so a day that has been loaded can be loaded again", key(before), key(after))
	}
	return changes
}

func compareSequences(before, after *sequence.Plan) []Change {
	changes := compareHeaders(&before.Header, &after.Header)
	if before.Parallel != after.Parallel {
		changes = append(changes, Change{Class: Performance, What: "how many jobs run at once", At: after.Definition.Head})
	}
	paired(before.AllSteps(), after.AllSteps(), (*sequence.Step).Place, func(was, is **sequence.Step) {
		switch {
		case is == nil:
			changes = append(changes, Change{Class: ChangesRows, Where: (*was).Place(), What: "the " + (*was).Kind + " step is removed", At: after.Definition.Head})
		case was == nil || (*was).Kind != (*is).Kind:
			change := Change{Class: ChangesRows, Where: (*is).Place(), What: "a new " + (*is).Kind + " step", Words: byWord("", (*is).Spec.Describe()), At: (*is).Head}
			if was == nil && len((*is).Spec.Settings().Writes) == 0 && (*is).Kind != "terminate" && (*is).Kind != "command" {
				change.Class = Additive
			}
			changes = append(changes, change)
		default:
			for _, c := range compareSettings((*was).Written(), (*is).Written()) {
				c.Where = (*is).Place()
				changes = append(changes, c.Change)
			}
		}
	})
	return changes
}
