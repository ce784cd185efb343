package stage

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var (
	datasetSourceKind = &Kind{
		Role: "source", Name: string(dataset.Data), New: func() Spec { return &setSource{} },
		Doc: "Reads a data set. Its columns, partitioning and order come from the job of the project that writes it, and are checked against the set when it is read. See [Data sets](datasets.md).",
		Example: `source "dataset" "earlier" {
  path      = "work/earlier.ds"
  schema    = schema.order
  sorted_by = ["customer"]
}`,
	}
	fileSetSourceKind = &Kind{
		Role: "source", Name: string(dataset.Files), New: func() Spec { return &setSource{} },
		Doc: "Reads a file set, as [a data set](datasets.md) is read.",
		Example: `source "file_set" "earlier" {
  path   = "work/earlier.fs"
  schema = schema.order
}`,
	}
)

// Stored is embedded by the spec of a source that reads a set.
type Stored struct {
	Path   lang.Text      `hcl:"path,required" doc:"The descriptor."`
	Schema lang.SchemaRef `hcl:"schema" doc:"The columns to read. It is needed only where no job of the project writes the set."`
	Intaking
	Described

	planned dataset.Layout
	file    fileSource // reads a file set's text, or the file that it is bound to
}

type setSource struct {
	Stored
	PartitionedBy lang.Partitioner `hcl:"partitioned_by" doc:"The partitioning that the set must have, in place of what its writers say."`
	SortedBy      lang.SortKeys    `hcl:"sorted_by" doc:"The order that all its rows are in, in place of what its writers say. It is checked as they pass."`
}

func (t *setSource) Derive(s *Stage) {
	t.consult(s)
	if t.SortedBy.Set {
		t.planned.Order = nil
	}
	if t.PartitionedBy.Set {
		t.planned.Partitioning = dataset.Partitioning{}
	}
	if method := t.PartitionedBy.Method; t.PartitionedBy.OK() && !method.Keyed() && method != lang.Single {
		s.diags().Error(diag.InvalidValue, t.PartitionedBy.At, "a set does not keep %s", method).WithFix("Use hash, modulus, range or single.")
	}
	rows := t.read(s, t.SortedBy)
	keys := t.PartitionedBy.Keys
	for _, name := range t.planned.Partitioning.Keys {
		if keys = append(keys, lang.Label{Name: name}); !rows.Columns.Has(name) {
			t.planned.Partitioning = dataset.Partitioning{}
			return
		}
	}
	columns, sound := rows.Resolve(keys, s.diags())
	if rows.Broken = rows.Broken || !sound || t.PartitionedBy.Bad; t.PartitionedBy.OK() {
		t.planned.Partitioning = dataset.Partitioning{Method: string(t.PartitionedBy.Method), Keys: columns.Names()}
	}
	rows.Partitioning = link.Partitioning{Method: lang.Method(t.planned.Partitioning.Method), Keys: columns, Stage: s.Address()}
}

// consult plans on what all the set's writers have in common.
func (t *Stored) consult(s *Stage) {
	var writers []SetWriter
	if t.planned.Kind = dataset.Kind(s.Kind); t.Path.OK() && s.job.FindSet != nil {
		writers = s.job.FindSet(t.Path)
	}
	var first *SetWriter
	for i, w := range writers {
		if w.Layout != nil && first == nil {
			first, t.planned = &writers[i], *w.Layout
		}
		if w.Layout != nil && !t.agrees(s, first, w) {
			t.Schema.Bad = true
			break
		}
	}
	for _, w := range writers {
		if w.Layout == nil || !w.Layout.Partitioning.Equal(t.planned.Partitioning) {
			t.planned.Partitioning = dataset.Partitioning{}
		}
		if w.Layout == nil || w.Appends {
			t.planned.Order = nil
		} else {
			t.planned.Order = t.planned.Order.Shared(w.Layout.Order)
		}
	}
	switch {
	case t.Schema.Set || t.Schema.Bad || !t.Path.OK():
	case first != nil:
		t.Schema = lang.SchemaRef{Attr: lang.Attr{Set: true, At: t.Path.At}, Schema: &lang.Schema{Fields: t.planned.Fields()}}
	case writers != nil:
		s.diags().Error(diag.MissingAttribute, s.Head, "the columns of %s cannot be learnt from %s, which has a mistake or depends on this job", t.Path.Value, writers[0].Name).
			WithFix("Mend that job, or state the schema here.")
	default:
		s.diags().Error(diag.MissingAttribute, s.Head, "no job of the project writes %s, so its columns are not known", t.Path.Value).
			WithFix("Write the path as its writer does, or state the schema, which partita infer prints.")
	}
}

// agrees reports a writer whose set could not be read.
func (t *Stored) agrees(s *Stage, first *SetWriter, w SetWriter) bool {
	wrong := func(at hcl.Range, fix, format string, args ...any) bool {
		s.diags().Error(diag.TypeMismatch, at, "%s, as %s writes it, %s", t.Path.Value, w.Name, fmt.Sprintf(format, args...)).Fix = fix
		return false
	}
	if w.Layout.Kind != dataset.Kind(s.Kind) {
		return wrong(s.KindAt, fmt.Sprintf("Write source %q.", w.Layout.Kind), "is a %s", w.Layout.Kind.Noun())
	}
	if !t.Schema.Set && !slices.Equal(w.Layout.Columns, first.Layout.Columns) {
		return wrong(t.Path.At, "State a schema that both can be read as.", "has other columns than as %s does", first.Name)
	}
	if t.Schema.OK() {
		wanted := slices.DeleteFunc(dataset.ColumnsOf(t.Schema.Schema.Fields), func(c dataset.Column) bool { return t.Select.Set && !t.Select.Has(c.Name) })
		if err := w.Layout.Offers(wanted); err != nil {
			return wrong(t.Schema.At, "Remove schema to take the writer's columns, and convert them in a later stage.", "%v", err)
		}
	}
	return true
}

// read declares the output, in a stated order or else in as much of the planned one as it has columns for.
func (t *Stored) read(s *Stage, order lang.SortKeys) *link.Link {
	if t.Schema.OK() { // a set has its own names and forms
		t.Schema.Schema = &lang.Schema{Fields: (&dataset.Layout{Columns: dataset.ColumnsOf(t.Schema.Schema.Fields)}).Fields()}
	}
	for _, key := range t.planned.Order {
		if !t.hands(key.Column) {
			break
		}
		order.Set, order.At = true, t.Path.At
		order.Items = append(order.Items, lang.SortKey{Label: lang.Label{Name: key.Column, At: t.Path.At}, Descending: key.Descending, NullsLast: key.NullsLast, Collation: key.Collation})
	}
	t.planned.Order = t.planned.Order[:min(len(t.planned.Order), len(order.Items))]
	path, isSet := s.setPath(t.Path)
	t.file = fileSource{Path: path, Sourcing: Sourcing{Schema: t.Schema, SortedBy: order, Intaking: t.Intaking, Described: t.Described}}
	if !s.job.Read[s.Address()+".rejects"] {
		t.file.OnReject = lang.Choice{Attr: lang.Attr{Set: true}, Value: "fail"}
	}
	if isSet && s.Kind != string(dataset.Files) {
		t.file.files = tabular.Source{Path: path.Value}
		t.file.derive(s, &t.file.files, true)
		t.file.reader.operator, s.Source.Files = dataset.Source{Source: &t.file.files}, &t.file.files
	} else {
		if isSet {
			t.file.Path.Attr, t.file.Format = lang.Attr{}, lang.Choice{Attr: lang.Attr{Set: true}, Value: delimitedFormat.name}
			t.file.Delimiter = lang.Text{Attr: lang.Attr{Set: true}, Value: delimited.CSV.Delimiter}
		}
		t.file.Derive(s)
	}
	if t.planned.Columns = dataset.ColumnsOf(s.Outputs[0].Columns.Fields()); isSet {
		s.Source.Set, s.Rejects.Possible = &t.planned, false
	}
	return s.Outputs[0]
}

// hands reports whether the source hands on a column.
func (t *Stored) hands(name string) bool {
	return t.Schema.OK() && (!t.Select.Set || t.Select.Has(name)) && slices.ContainsFunc(t.Schema.Schema.Fields, func(f schema.Field) bool { return f.Name == name })
}

// Lower implements Spec.
func (t *Stored) Lower(l *Lowering) {
	s := t.file.stage
	if s.Source.Set == nil {
		t.file.Lower(l)
		return
	}
	detail := fmt.Sprintf("the %s %s", t.planned.Kind.Noun(), t.file.files.Path)
	rows, rejects := l.Read(t.file.reader.operator, &t.file.files, t.file.raw, detail)
	t.file.give(l, rows, rejects)
}

// Translate implements Spec.
func (t *Stored) Translate(q *sql.Script) {
	if s := t.file.stage; s.Source.Set != nil {
		q.TakeAsGiven("the rows of the "+t.planned.Kind.Noun()+" are taken from the engine", s.Outputs...)
	} else {
		t.file.Translate(q)
	}
}
