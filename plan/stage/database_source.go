package stage

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

var databaseSourceKind = &Kind{
	Role: "source", Name: "database", New: func() Spec { return &databaseSource{} },
	Doc: "Reads a table or a query. Columns are matched by name, and every one that is handed on is validated. " +
		"A reject has the table as `source_file`, the row's number as `source_line`, and its values as `record`. See [Databases](databases.md).",
	Example: `source "database" "booked" {
  connection = connection.warehouse
  query      = "select * from orders where day >= param.day"
  schema     = schema.order
  split_by   = "id"
  on_reject  = "fail"
}`,
}

type databaseSource struct {
	Connected
	Table       lang.Text  `hcl:"table" doc:"A table or a view, as NAME or SCHEMA.NAME."`
	Query       lang.SQL   `hcl:"query" doc:"A query, in place of a table. It takes param.NAME as a bound value."`
	SplitBy     lang.Text  `hcl:"split_by" doc:"A number, date or time column. Its range is cut into parts, which are read side by side under one snapshot."`
	ByPartition lang.Flag  `hcl:"by_partition" doc:"In Db2, reads a table's database partitions side by side, in place of split_by."`
	Connections lang.Count `hcl:"connections" doc:"How many parts that makes; 4 by default."`
	Sourcing

	operator database.Source
	asked    *asking     // if it is a sparse reference
	file     *fileSource // if it is bound to one
}

const (
	usualConnections = 4
	mostConnections  = 64
)

func (d *databaseSource) Derive(s *Stage) {
	if _, ok := s.bound(); ok {
		d.file = &fileSource{Sourcing: d.Sourcing}
		d.file.Derive(s)
		return
	}
	selection := &d.operator.Selection
	d.derive(s, &d.operator.Source, false)
	s.Source.Selection, s.Source.Endpoint = selection, d.Endpoint(s.diags())
	if selection.Query = Statement(s.Source.Endpoint, &d.Query, s.diags()); d.Table.Set {
		selection.Table, selection.Exact = s.tableName(s.Source.Endpoint, &d.Table)
	}
	KeepWhole(s.Source.Endpoint, d.Query.Statements, s.diags(), "Move it to an sql step with transaction = false.")
	if s.Source.Table = d.Table.Value; len(d.Query.Statements) > 0 {
		s.Source.Words = d.Query.Statements[0].Words
	}
	if d.Table.Set == d.Query.Set {
		s.diags().Error(diag.MissingAttribute, s.Head, "a database source reads either a table or a query").WithFix("Write one of the two.")
	}
	for i := range d.operator.Fields {
		f := &d.operator.Fields[i].Field
		f.Format = nil // a database gives dates and times in one form
		selection.Fields = append(selection.Fields, *f)
	}
	d.operator.Path = selection.String()
	if d.deriveSplit(s); d.asked != nil {
		d.asked.derive(s, d)
	}
}

func (d *databaseSource) deriveByPartition(s *Stage) {
	selection := &d.operator.Selection
	switch dialect := s.Source.Endpoint.Dialect(); {
	case dialect != nil && !dialect.Partitioned:
		s.diags().Error(diag.InvalidValue, d.ByPartition.At, "%s has no database partitions to read", dialect.Name).WithFix("Use split_by.")
	case d.Query.Set || d.SplitBy.Set:
		s.diags().Error(diag.InvalidValue, d.ByPartition.At, "only a whole table is read by its partitions").WithFix("Remove by_partition, or query and split_by.")
	}
	selection.ByPartition = true
	d.deriveConnections(s, d.ByPartition.At)
}

func (d *databaseSource) deriveSplit(s *Stage) {
	if d.ByPartition.Value {
		d.deriveByPartition(s)
		return
	}
	if d.Connections.Set && !d.SplitBy.Set {
		s.diags().Error(diag.MissingAttribute, d.Connections.At, "nothing says how the connections share the rows").WithFix("Add split_by.")
	}
	key := s.Outputs[0].Named(&d.SplitBy, s.diags())
	switch {
	case !key.Sound():
		return
	case !key.Type.IsExact() && !key.Type.IsTemporal():
		s.diags().Error(diag.TypeMismatch, d.SplitBy.At, "%s is %s, which has no range to cut", key.Name, key.Type).WithFix("Name an integer, decimal, date or time column.")
	default:
		d.deriveConnections(s, d.SplitBy.At)
	}
	d.operator.Selection.SplitBy = d.operator.Selection.Fields[d.field(key.Name)]
}

func (d *databaseSource) deriveConnections(s *Stage, split hcl.Range) {
	switch n := d.Connections.Value; {
	case d.SortedBy.Set:
		s.diags().Error(diag.InvalidValue, split, "parts that are read side by side have no one order").WithFix("Remove this, or sorted_by.")
	case d.Connections.OK() && (n < 1 || n > mostConnections):
		s.diags().Error(diag.InvalidValue, d.Connections.At, "%d is out of range here", n).WithFix("Write a number from 1 to %d.", mostConnections)
	}
	d.operator.Selection.Ranges = cmp.Or(d.Connections.Value, usualConnections)
}

// field returns the place of a column that the source hands on.
func (d *databaseSource) field(name string) int {
	return slices.Index(d.stage.Outputs[0].Columns.Names(), name)
}

func (d *databaseSource) Lower(l *Lowering) {
	if d.file != nil {
		d.file.Lower(l)
		return
	}
	endpoint := d.stage.Source.Endpoint
	detail := d.detail(&d.operator.Source) + ", from " + endpoint.Name
	if d.SplitBy.Set {
		detail += ", in " + plural(d.operator.Selection.Ranges, "range") + " of " + d.SplitBy.Value + d.splitting()
	} else if d.ByPartition.Value {
		detail += ", by its database partitions, over up to " + plural(d.operator.Selection.Ranges, "connection")
	}
	var rows, rejects physical.Stream
	if d.asked != nil {
		rows, rejects = d.asked.lower(l, d, detail)
	} else {
		rows, rejects = l.Read(&d.operator, &d.operator.Source, d.raw, detail)
	}
	l.reading[endpoint.Identity()] = append(l.reading[endpoint.Identity()], rows)
	d.give(l, rows, rejects)
}

// splitting says what a database needs before its ranges are read side by side.
func (d *databaseSource) splitting() string {
	switch dialect := d.stage.Source.Endpoint.Dialect(); {
	case dialect == nil || !dialect.LocksToSplit:
		return ""
	case d.Query.Set:
		return " (but by one connection, as " + dialect.Name + " can split only a table or a view)"
	}
	return " (if the table can be locked for a moment, and otherwise by one connection)"
}

func (d *databaseSource) Translate(q *sql.Script) {
	if d.file != nil {
		d.file.Translate(q)
		return
	}
	q.TakeAsGiven("the rows that the database gives are taken from the engine", d.stage.Outputs...)
}
