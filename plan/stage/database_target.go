package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var databaseTargetKind = &Kind{
	Role: "target", Name: "database", New: func() Spec { return &databaseTarget{} },
	Doc: "Loads a table in bulk, in a transaction that commits only if the whole job succeeds. " +
		"It rejects a row that a column would round or cut, and with the reasons `database_refused`, `null_key` and `missing_key`. See [Databases](databases.md).",
	Example: `target "database" "facts" {
  input      = source.orders
  connection = connection.warehouse
  table      = "order_facts"
  create     = true
  mode       = "upsert"
  keys       = ["id"]
  on_reject  = "fail"
}`,
}

type databaseTarget struct {
	OneInput
	Connected
	Table      lang.Text     `hcl:"table,required" doc:"As NAME or SCHEMA.NAME. See [names](databases.md#names)."`
	Mode       lang.Choice   `hcl:"mode" choices:"append replace upsert update delete" doc:"append by default. replace first deletes the table's rows. The last three go by keys."`
	Keys       lang.Names    `hcl:"keys" doc:"The columns that identify a row. Of several rows with one key, the last is written. They are a new table's primary key."`
	Create     lang.Flag     `hcl:"create" doc:"Creates the table if it is missing."`
	Where      lang.SQL      `hcl:"where" doc:"With replace, a condition for the rows to delete, such as \"day = param.day\"."`
	OnMiss     lang.Choice   `hcl:"on_miss" choices:"reject drop" doc:"With update or delete, what becomes of a row whose key is not in the table; reject by default."`
	Rename     lang.KeyPairs `hcl:"rename" doc:"A map from columns to their names in the table, where those differ by more than case."`
	Sort       lang.SortKeys `hcl:"sort" doc:"The order in which rows are written, which decides the last of a key."`
	DirectPath lang.Flag     `hcl:"direct_path" doc:"In Oracle, with append or replace, writes the rows by one direct-path insert."`
	Before     lang.SQL      `hcl:"before" doc:"Statements to run first, in the same transaction."`
	After      lang.SQL      `hcl:"after" doc:"Statements to run last, in the same transaction."`
	Load       lang.Flag     `hcl:"load" doc:"In Db2, writes by the LOAD utility, outside the transaction. See [ODBC](odbc.md#db2)."`
	Rejecting
	Described

	stage    *Stage
	input    *link.Input
	written  link.Columns
	operator database.Target
	file     *fileTarget // if it is bound to one
}

// Table is what apply needs to load a target.
type Table struct {
	Endpoint database.Endpoint
	Name     lang.Text
	*database.Load
	SQL  []lang.Statement // before and after
	Node *flow.Node
}

func (d *databaseTarget) Derive(s *Stage) {
	if _, ok := s.bound(); ok {
		d.file = &fileTarget{OneInput: d.OneInput, Sort: d.Sort, Rejecting: d.Rejecting, Described: d.Described}
		d.file.Derive(s)
		return
	}
	d.stage, d.input = s, s.takeStated(&d.OneInput, &d.Sort)
	d.input.RefuseCopies("the table would get each row once for every partition")
	load, e := &d.operator.Load, d.Endpoint(s.diags())
	*load = database.Load{
		Mode: database.Mode(cmp.Or(d.Mode.Value, Append)), Create: d.Create.Value, DropMisses: d.OnMiss.Value == "drop",
		Where: Statement(e, &d.Where, s.diags()), Before: Statements(e, &d.Before, s.diags()), After: Statements(e, &d.After, s.diags()),
	}
	load.Table, load.Exact = s.tableName(e, &d.Table)
	d.deriveColumns(s, s.selected(d.input.Shape, &d.Select))
	d.checkMode(s)
	s.Written, s.Stored = d.written, d.operator.Fields
	d.operator.Rejects = s.giveRejects(d.input.Shape, &d.Rejecting, true).policy
	s.warnOfUnhandled(&d.Rejecting)
	s.Table = &Table{Endpoint: e, Name: d.Table, Load: load, SQL: slices.Concat(d.Before.Statements, d.After.Statements)}
	KeepWhole(e, s.Table.SQL, s.diags(), `Move it to an sql step with transaction = false. To empty a table, write mode = "replace", or DELETE.`)
	d.deriveDirectPath(s)
	s.Table.Endpoint.MayCreate = load.Create
	d.deriveHandover(s)
}

func (d *databaseTarget) deriveColumns(s *Stage, rows link.Shape) {
	keys, sound := rows.Resolve(d.Keys.Items, s.diags())
	if d.written = rows.Columns; sound && d.operator.Mode == database.Delete {
		d.written = keys
	}
	d.operator.Fields, d.operator.Columns = d.written.Fields(), d.written.IDs()
	for _, key := range keys {
		d.operator.Keys = append(d.operator.Keys, slices.Index(d.written.Names(), key.Name))
	}
	for i, name := range d.Rename.First {
		if at := slices.Index(d.written.Names(), rows.Column(name, s.diags()).Name); at >= 0 {
			d.operator.Fields[at].Header = d.Rename.Other[i].Name
		}
	}
}

func (d *databaseTarget) checkMode(s *Stage) {
	mode := d.operator.Mode
	switch {
	case d.Mode.Bad || d.Keys.Bad:
	case mode.Keyed() && len(d.Keys.Items) == 0:
		s.diags().Error(diag.MissingAttribute, d.Mode.At, "%s needs keys", mode).WithFix(`Name the columns that identify a row, as in keys = ["id"].`)
	case !mode.Keyed() && d.Keys.Set && !d.Create.Value:
		s.diags().Error(diag.InvalidValue, d.Keys.At, "%s does not look at keys", mode).WithFix(`Remove keys, or write mode = "upsert".`)
	case mode == database.Update && len(d.written) == len(d.Keys.Items):
		s.diags().Error(diag.InvalidValue, d.Mode.At, "every column is a key, so there is nothing to update").WithFix("Select the columns to set too.")
	case mode == database.Delete && d.Create.Value:
		s.diags().Error(diag.InvalidValue, d.Create.At, "a new table has nothing to delete").WithFix("Remove create.")
	}
	if d.Where.Set && mode != database.Replace && !d.Mode.Bad {
		s.diags().Error(diag.InvalidValue, d.Where.At, "where picks the rows that replace deletes").WithFix(`Remove it, or write mode = "replace".`)
	}
	if d.OnMiss.Set && mode != database.Update && mode != database.Delete && !d.Mode.Bad {
		s.diags().Error(diag.InvalidValue, d.OnMiss.At, "with %s, no row can miss", mode).WithFix("Remove on_miss.")
	}
}

func (d *databaseTarget) deriveDirectPath(s *Stage) {
	d.operator.Direct = d.DirectPath.Value
	switch dialect := s.Table.Endpoint.Dialect(); {
	case !d.DirectPath.Value:
	case dialect != nil && !dialect.DirectPath:
		s.diags().Error(diag.InvalidValue, d.DirectPath.At, "%s has no direct path", dialect.Name).WithFix("Remove direct_path.")
	case d.operator.Mode.Keyed():
		s.diags().Error(diag.InvalidValue, d.DirectPath.At, "the direct path only adds rows").WithFix("Remove direct_path.")
	}
}

func (d *databaseTarget) Lower(l *Lowering) {
	if d.file != nil {
		d.file.Lower(l)
		return
	}
	table, in := d.stage.Table, d.input
	rows := l.arranged(in, "the partitions are loaded in one transaction")
	detail := fmt.Sprintf("%s of %s, by %s", d.Table.Value, table.Endpoint.Name, table.Mode)
	if table.Mode.Keyed() {
		rows = l.InOrder(rows, in.With(d.written), "the last row of each key is written")
		detail += " on " + slices.DeleteFunc(slices.Clone(d.written), func(c link.Column) bool { return !d.Keys.Has(c.Name) }).String() +
			" (the last of a key wins, and a null key is rejected)"
	} else if in.Sort != nil || !rows.Repeats() {
		rows = l.InOrder(rows, in.With(d.written), "the same rows are refused at any partition count")
	}
	identity := table.Endpoint.Identity()
	if dialect := table.Endpoint.Dialect(); dialect != nil && dialect.OneWriter || len(table.SQL) > 0 {
		rows = l.After(rows, l.reading[identity], "the load could lock out the job's own reading of that database")
	}
	rows = l.After(rows, l.loading[identity], "the targets of one database load in written order")
	rejects := l.Load(rows, &d.operator, detail)
	table.Node, l.Streams[d.stage.Rejects.Link], l.loading[identity] = rejects.Port().Node, rejects, append(l.loading[identity], rejects)
}

// Translate has rows to compare only where the target is bound to a file, as verify does.
func (d *databaseTarget) Translate(q *sql.Script) {
	if q.Unverified("the rows are compared as they would be sent; what the database does with them is not"); d.file != nil {
		d.file.Translate(q)
	}
}
