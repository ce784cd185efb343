package stage

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
)

// Reshaping is embedded by the specs that can drop and rename columns.
type Reshaping struct {
	Drop   lang.Names    `hcl:"drop" doc:"Columns to leave out, by their names on the input."`
	Rename lang.KeyPairs `hcl:"rename" doc:"A map from new names to old ones. A column keeps its place, and its partitioning and order."`
}

func (r *Reshaping) apply(s *Stage, rows link.Shape) link.Shape {
	if r.Drop.Bad || r.Rename.Bad {
		rows.Broken = true
		return rows
	}
	dropped, _ := rows.Resolve(r.Drop.Items, s.diags())
	rows.Columns = without(rows.Columns, dropped)
	if len(rows.Columns) == 0 && len(dropped) > 0 && !rows.Broken {
		s.diags().Error(diag.InvalidValue, r.Drop.At, "this drops every column").WithFix("Keep at least one.")
	}
	old, sound := rows.Resolve(r.Rename.Other, s.diags())
	renamed, taken := slices.Clone(rows.Columns), without(rows.Columns, old)
	for i, c := range old {
		if first := slices.Index(old.Names(), c.Name); first < i {
			s.diags().Error(diag.DuplicateName, r.Rename.Other[i].At, "%s is renamed twice", c.Name).WithFix("Copy a column with a transformer.")
		}
		place := slices.Index(rows.Columns.Names(), c.Name)
		if c.Name = r.Rename.First[i].Name; place >= 0 {
			renamed[place], taken = c, s.adding(taken, c, r.Rename.First[i].At)
		}
	}
	rows.Sort, rows.Partitioning.Keys = slices.Clone(rows.Sort), slices.Clone(rows.Partitioning.Keys)
	for i, key := range rows.Sort {
		rows.Sort[i].Name = r.nameFor(key.Name)
	}
	for i, key := range rows.Partitioning.Keys {
		rows.Partitioning.Keys[i].Name = r.nameFor(key.Name)
	}
	rows.Columns, rows.Broken = renamed, rows.Broken || !sound
	return rows
}

func (r *Reshaping) nameFor(old string) string {
	if i := slices.IndexFunc(r.Rename.Other, func(l lang.Label) bool { return l.Name == old }); i >= 0 {
		return r.Rename.First[i].Name
	}
	return old
}

// without returns the columns whose names are not among those of others.
func without(columns, others link.Columns) link.Columns {
	return slices.DeleteFunc(slices.Clone(columns), func(c link.Column) bool { return others.Has(c.Name) })
}

// adding returns the columns with one more, which must not hide another.
func (s *Stage) adding(columns link.Columns, c link.Column, at hcl.Range) link.Columns {
	if columns.Has(c.Name) {
		s.diags().Error(diag.DuplicateName, at, "the output has a column called %s already", c.Name).WithFix("Choose another name, or rename or drop the other column first.")
	}
	return columns.With(c)
}

// newName returns the name that an attribute gives a new column, or else a default.
func (s *Stage) newName(written *lang.Text, fallback string) lang.Label {
	if !written.OK() {
		return lang.Label{Name: fallback, At: s.Head}
	}
	if written.Unknown || written.Value == "" {
		s.diags().Error(diag.InvalidValue, written.At, "this does not name a column").WithFix("Write a name that is known when planning.")
	}
	return lang.Label{Name: cmp.Or(written.Value, fallback), At: written.At}
}

// columnsOf returns how an expression over some rows looks a name up.
func (s *Stage) columnsOf(rows link.Shape) func(lang.Label) *expr.Expr {
	return func(name lang.Label) *expr.Expr { return rows.Column(name, s.diags()).Expr() }
}

func vectorColumn(c link.Column) vector.Column { return vector.Column{ID: c.ID, Type: c.Type} }

// refuseRejectsName reports a named output that would hide the stage's rejects.
func (s *Stage) refuseRejectsName(output lang.Label) {
	if output.Name == "rejects" {
		s.diags().Error(diag.DuplicateName, output.At, "the name rejects is kept for a stage's refused rows").WithFix("Choose another name.")
	}
}
