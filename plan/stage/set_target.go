package stage

import (
	"cmp"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

var (
	datasetTargetKind = &Kind{
		Role: "target", Name: string(dataset.Data), New: func() Spec { return &setTarget{} },
		Doc: "Stores rows for a later job, as a descriptor and an Arrow file for each partition. It keeps their columns, partitioning and order. See [Data sets](datasets.md).",
		Example: `target "dataset" "staged" {
  input     = source.orders
  partition = hash("customer")
  sort      = ["customer", "day"]
  path      = "work/orders.ds"
}`,
	}
	fileSetTargetKind = &Kind{
		Role: "target", Name: string(dataset.Files), New: func() Spec { return &setTarget{} },
		Doc: "Writes a [data set](datasets.md) whose parts are comma-separated text, each with a header.",
		Example: `target "file_set" "shared" {
  input = source.orders
  path  = "work/orders.fs"
  mode  = "append"
}`,
	}
)

// Replace is the mode of a set whose rows are overwritten, and whose columns must stay as they are.
const Replace = "replace"

// Storing is embedded by the spec of a target that writes a set.
type Storing struct {
	OneInput
	Path lang.Text     `hcl:"path,required" doc:"The descriptor. The parts go into a folder beside it."`
	Sort lang.SortKeys `hcl:"sort" doc:"Orders the rows."`
	Described

	stage    *Stage
	input    *link.Input
	rows     link.Shape
	operator dataset.Target
	file     *fileTarget // if it is bound to one
}

type setTarget struct {
	Storing
	Mode lang.Choice `hcl:"mode" choices:"overwrite append create replace" doc:"What becomes of an existing set: it is overwritten (the default), added to, or makes the job fail. replace overwrites its rows. That and append need it to have the same columns."`
}

func (t *Storing) setPath() lang.Text { return t.Path }

func (t *setTarget) Derive(s *Stage) {
	if t.store(s, t.Mode.Value) {
		t.input.RefuseCopies("the set would get each row once for every partition")
	}
}

// store reports whether the target is still a set in this run.
func (t *Storing) store(s *Stage, mode string) bool {
	path, isSet := s.setPath(t.Path)
	if !isSet {
		if t.file = (&fileTarget{OneInput: t.OneInput, Sort: t.Sort, Described: t.Described}); t.Partition.Method == lang.Entire {
			t.file.Partition = lang.Partitioner{}
		}
		t.file.Derive(s)
		return false
	}
	t.stage, t.input = s, s.takeStated(&t.OneInput, &t.Sort)
	t.rows = s.selected(t.input.Shape, &t.Select)
	t.operator = dataset.Target{Layout: layoutOf(dataset.Kind(s.Kind), t.rows), Written: t.rows.Columns.InFile(), Single: t.rows.Partitioning.Method == lang.Single}
	s.Written, s.File = t.rows.Columns, &File{Path: path, Mode: cmp.Or(mode, Overwrite), Set: t.operator.Layout}
	return true
}

// StoredLayout returns that of the set which a derived stage writes, unless a mistake leaves it in doubt.
func (s *Stage) StoredLayout() *dataset.Layout {
	if s.found.HasErrors() || s.Inputs[0].Broken {
		return nil
	}
	for _, c := range s.File.Set.Columns {
		if !(link.Column{Type: c.Type()}).Sound() {
			return nil
		}
	}
	return s.File.Set
}

// Lower implements Spec.
func (t *Storing) Lower(l *Lowering) { t.write(l) }

// write returns the rows as they are stored.
func (t *Storing) write(l *Lowering) (rows physical.Stream) {
	if t.file != nil {
		t.file.Lower(l)
		return rows
	}
	rows, _ = l.Collect(l.arranged(t.input, "the set records it, and keeps all the rows in one order"), t.input, lang.Gather, t.rows.Columns)
	t.stage.File.Node = l.Write(rows, &t.operator, t.operator.Written, t.stage.File.Path.Value)
	return rows
}

// Translate is for a plan that verify has made, which binds each set to a file.
func (t *Storing) Translate(q *sql.Script) {
	if q.Unverified("how the set stores its rows is not compared"); t.file != nil {
		t.file.Translate(q)
	}
}
