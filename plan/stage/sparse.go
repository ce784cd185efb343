package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// asking makes a database source read only the rows whose keys a lookup's input has. The lookup then matches as always.
type asking struct {
	rows      *lang.LinkRef
	reference *reference

	input  *link.Input
	keys   comparedKeys
	fields []int
}

// askSources makes the source of each sparse reference read the lookup's input. It comes before any stage is derived.
func (o *lookup) askSources(s *Stage) {
	for i := range o.References {
		r := &o.References[i]
		if !r.Sparse.Value || !r.Input.OK() || !o.Input.OK() {
			continue
		}
		from := s.job.resolve(r.Input)
		source := s.job.Stages[from.Stage]
		if source == nil {
			continue
		}
		wrong := func(why, fix string) { s.diags().Error(diag.InvalidValue, r.Sparse.At, "%s", why).Fix = fix }
		switch d, isDatabase := source.Spec.(*databaseSource); {
		case !isDatabase || from.Output != "":
			wrong("a sparse reference must come straight from a database source", "Remove sparse, or move what lies between into the query.")
		case s.job.readers(from) > 1:
			wrong(from.Stage+" has another reader, which would miss rows", "Give this reference a source of its own.")
		case !r.Keys.Set || r.Caseless.Value || r.NullKeys.Value == "match":
			wrong("a sparse reference needs keys that are compared as they are", "Remove sparse, or caseless and null_keys.")
		case d.Save.Value || d.SplitBy.Set || d.SortedBy.Set:
			wrong("a sparse reference is never read whole", "Remove sparse, or the source's save, split_by and sorted_by.")
		default:
			d.asked, source.Links = &asking{rows: &o.Input, reference: r}, append(source.Links, s.job.resolve(o.Input))
		}
	}
}

func (j *Job) readers(of lang.LinkRef) (n int) {
	for _, s := range j.Written {
		for _, ref := range s.Links {
			if ref.Address() == of.Address() {
				n++
			}
		}
	}
	return n
}

func (a *asking) derive(s *Stage, d *databaseSource) {
	a.input, a.keys.stage = s.take(a.rows), s
	s.Source.Sparse, s.Source.AllowEmpty = true, true
	for i, name := range a.reference.Keys.First {
		key, found := a.input.Columns.Find(name.Name)
		field := d.field(a.reference.Keys.Other[i].Name)
		if !found && !a.input.Broken {
			s.diags().Error(diag.UnknownColumn, name.At, "a sparse reference's keys must be columns of the lookup's own input").WithFix("Move this reference to a lookup of its own.")
		}
		if !found || field < 0 || !key.Sound() { // the lookup says so
			continue
		}
		t := d.operator.Fields[field].Type
		if !isWhole(t) && t.Kind != schema.String && t.Kind != schema.Date {
			s.diags().Error(diag.KeyTypeMismatch, name.At, "a database may not find equal values of %s equal", t.Required()).
				WithFix("Remove sparse, or match on strings, whole numbers and dates.")
		}
		// A key that the column cannot hold is in no row.
		if converted, err := expr.Assign(key.Expr(), t.OrNull(true)); err == nil {
			a.keys.columns, a.fields = append(a.keys.columns, a.keys.define("key", name, sureCall("try", converted.Expr), 0)), append(a.fields, field)
		}
	}
}

func (a *asking) lower(l *Lowering, d *databaseSource, detail string) (rows, rejects physical.Stream) {
	ids := a.keys.columns.IDs()
	var keys physical.Stream
	l.Aside(func() {
		keys = l.Aggregate(l.Define(l.Streams[a.input.From], a.keys.steps, ""), &op.Aggregate{Keys: slices.Clone(ids)}, a.keys.columns, "the distinct keys")
	})
	return l.Ask(keys, &database.Sparse{Source: &d.operator, Keys: ids, Fields: a.fields}, d.raw, detail+", for those keys alone")
}
