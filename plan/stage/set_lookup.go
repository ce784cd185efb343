package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

var (
	lookupSetTargetKind = &Kind{
		Role: "target", Name: string(dataset.Lookup), New: func() Spec { return &lookupSetTarget{} },
		Doc: "Stores a lookup's reference together with its index, so that later jobs need not build that. See [Data sets](datasets.md#lookup-file-sets).",
		Example: `target "lookup_file_set" "indexed" {
  input = source.customers
  path  = "work/customers.fs"
  keys  = ["customer"]
}`,
	}
	lookupSetSourceKind = &Kind{
		Role: "source", Name: string(dataset.Lookup), New: func() Spec { return &lookupSetSource{} },
		Doc: "Reads a [lookup file set](datasets.md#lookup-file-sets). Only a lookup's reference can take it, and must match on what it is indexed on.",
		Example: `source "lookup_file_set" "known" {
  path   = "work/known.fs"
  schema = schema.customer
}`,
	}
)

type lookupSetTarget struct {
	Storing
	Mode     lang.Choice `hcl:"mode" choices:"overwrite create replace" doc:"What becomes of an existing set: it is overwritten (the default), or makes the job fail. replace overwrites it only if it has the same columns."`
	Keys     lang.Names  `hcl:"keys" doc:"The columns that a reference matches on. A range can do without."`
	Caseless lang.Flag   `hcl:"caseless" doc:"Indexes string keys in lower case, for a reference that is caseless."`
	From     lang.Text   `hcl:"from" doc:"The column with a range's start. With no to, it serves an as-of match, or as the at of a range in the input."`
	To       lang.Text   `hcl:"to" doc:"The one with its end."`

	keys  comparedKeys
	table op.Table
}

func (t *lookupSetTarget) Derive(s *Stage) {
	if !t.store(s, t.Mode.Value) {
		return
	}
	if !t.From.Set && (t.To.Set || len(t.Keys.Items) == 0 && !t.Keys.Bad) {
		s.diags().Error(diag.MissingAttribute, s.Head, "a lookup file set is indexed on keys, on a range that has a from, or on both").WithFix("Add keys or from.")
	}
	keys, _ := t.rows.Resolve(t.Keys.Items, s.diags())
	t.keys.stage = s
	for _, key := range keys {
		if key.Sound() {
			t.keys.add(key, key.Type, false, t.Caseless.Value)
		}
	}
	from, to := t.rows.Named(&t.From, s.diags()), t.rows.Named(&t.To, s.diags())
	t.table = op.Table{Keys: t.keys.columns.IDs(), Range: op.Range{Low: from.ID, High: to.ID}}
	if t.To.Set {
		t.table.Range.Kind = op.TableBounds
	} else if t.From.Set {
		t.table.Range.Kind = op.AsOf
	}
	if s.comparedAs(from, to, t.To.At, t.input).Kind != schema.Null && from.Type.Scale != to.Type.Scale {
		s.diags().Error(diag.KeyTypeMismatch, t.To.At, "%s is %s, but %s is %s", from.Name, from.Type.Required(), to.Name, to.Type.Required()).WithFix("Give both the same scale upstream.")
	}
	layout := t.operator.Layout
	layout.Partitioning, layout.Order, layout.Lookup = dataset.Partitioning{}, nil, lookupLayout(keys, t.Caseless.Value, from.Name, to.Name)
}

func lookupLayout(keys link.Columns, caseless bool, from, to string) *dataset.LookupLayout {
	folds := caseless && slices.ContainsFunc(keys, func(key link.Column) bool { return key.Type.IsString() })
	return &dataset.LookupLayout{Keys: keys.Names(), Caseless: folds, From: from, To: to}
}

func (t *lookupSetTarget) Lower(l *Lowering) {
	if rows := t.write(l); t.file == nil {
		t.table.SaveTo = t.stage.File.Node
		l.Aside(func() {
			l.Table(l.Define(rows, t.keys.steps, keysDetail), &t.table, "to store its index: "+t.operator.Lookup.String())
		})
	}
}

type lookupSetSource struct {
	Stored

	references int // that read it
}

func (t *lookupSetSource) Derive(s *Stage) {
	t.consult(s)
	rows := t.read(s, lang.SortKeys{})
	rows.Partitioning = link.Partitioning{Method: lang.Entire, Stage: s.Address()}
	if s.job.readers(lang.LinkRef{Stage: s.Address()}) > t.references {
		s.diags().Error(diag.InvalidValue, s.Head, "only a lookup's reference can read a lookup file set").WithFix("Write the rows to a data set too, and let other stages read that.")
		rows.Broken = true
	}
}

// findStored notes each reference that reads a lookup file set. It comes before any stage is derived.
func (o *lookup) findStored(s *Stage) {
	for i := range o.References {
		r := &o.References[i]
		if from := s.job.resolve(r.Input); s.job.Stages[from.Stage] != nil && from.Output == "" {
			if source, isSet := s.job.Stages[from.Stage].Spec.(*lookupSetSource); isSet {
				_, indexed := s.job.Stages[from.Stage].setPath(lang.Text{})
				if source.references++; indexed && s.job.Rehearsal == nil { // a test or a plain file gives it rows, and no index
					r.stored = source
				}
			}
		}
	}
}

// checkStored makes sure that the index which a derived reference will load is the one that it would have built.
func (r *reference) checkStored(s *Stage) {
	in, planned := r.matching.pair.Right, &r.stored.planned
	if in.Broken || s.found.HasErrors() {
		return
	}
	var from, to string
	var stored []vector.ID
	if r.RangeIn.Value == "input" && r.ranged() {
		from, stored = r.At.Value, r.span[:1].IDs()
	} else if r.ranged() {
		from, to, stored = r.From.Value, r.To.Value, r.span[1:].IDs()
	}
	wanted, pair := lookupLayout(r.matching.pair.RightKeys, r.Caseless.Value, from, to), r.matching.pair
	if planned.Lookup == nil {
		planned.Lookup = wanted
	}
	finer := func(a, b link.Column) bool { return a.Type.Scale <= b.Type.Scale }
	switch {
	case r.Sort.Set:
		s.diags().Error(diag.InvalidValue, r.Sort.At, "a lookup file set keeps the order that it was written in").WithFix("Move sort to the target that writes it.")
	case wanted.String() != planned.Lookup.String():
		s.diags().Error(diag.InvalidValue, r.Head, "%s is indexed with %s, but this reference needs %s", r.stored.Path.Value, planned.Lookup, wanted).
			WithFix("Match on the same columns in the same order, or write another set.")
	case !slices.EqualFunc(pair.LeftKeys, pair.RightKeys, finer) || !slices.Equal(stored, []vector.ID{r.table.Range.Low, r.table.Range.High}[:len(stored)]):
		s.diags().Error(diag.KeyTypeMismatch, r.Head, "the row's values have more decimal places than those that %s is indexed on", r.stored.Path.Value).
			WithFix("Give both the same scale, before the lookup or before the set is written.")
	}
}

// loadStored is Lowering.Table for a reference that reads a lookup file set, whose rows must come as they were stored.
func (r *reference) loadStored(l *Lowering) *physical.Table {
	source := r.stored.file.stage
	r.table.LoadFrom = source.Source.Node
	return l.Table(l.Define(l.Streams[source.Outputs[0]], r.matching.right.steps, keysDetail), &r.table, r.Name+", with the index stored in "+source.Source.Files.Path)
}
