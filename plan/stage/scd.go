package stage

import (
	"cmp"
	"math"
	"slices"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

var scdKind = &Kind{
	Role: "stage", Name: "scd", New: func() Spec { return &scd{} },
	Doc: "Keeps a slowly changing dimension. The main output is the input's rows, each with the surrogate key of its version. " +
		"`.dimension` is the whole dimension as it now stands, and `.changes` only its new and altered rows, with a `change_code` of 1 or 3. All are in the order of the keys, then of time.\n\n" +
		"A version holds from `effective_from` up to, but not including, `effective_to`. A key's rows are applied in the order of `as_of`; of those at one moment the last decides, " +
		"and one at a version's first moment corrects it in place. A row that contradicts a version that has ended, or is older than them all, is rejected as `late_change`. " +
		"So applying the same rows again changes nothing. Keys that the input lacks are left as they are. " +
		"The input must have each of the dimension's other columns; one that is neither type 1 nor type 2 is set only when a version is made. " +
		"A dimension whose versions overlap, or end before they start, fails the job.",
	Example: `stage "transformer" "dimension" {
  input  = source.orders
  select = ["customer_key", "customer", "region", "valid_from", "valid_to"]
  columns {
    customer_key = "id"
    region       = "'unknown'"
    valid_from   = "day"
    valid_to     = "date(nil)"
  }
}

stage "scd" "customers" {
  input          = source.customers
  dimension      = stage.dimension
  partition      = hash("customer")
  keys           = ["customer"]
  surrogate_key  = "customer_key"
  type2          = ["region"]
  effective_from = "valid_from"
  effective_to   = "valid_to"
  as_of          = "date('2026-03-31')"
}`,
}

type scd struct {
	Input        lang.LinkRef     `hcl:"input,required" doc:"The link with the new values."`
	Dimension    lang.LinkRef     `hcl:"dimension,required" doc:"The link with the dimension's rows, past versions included."`
	Partition    lang.Partitioner `hcl:"partition" doc:"How both inputs are partitioned."`
	Keys         lang.Names       `hcl:"keys,required" doc:"The business key. Nulls are equal."`
	SurrogateKey lang.Text        `hcl:"surrogate_key,required" doc:"The dimension's integer key. New ones follow the highest, without gaps."`
	Type1        lang.Names       `hcl:"type1" doc:"Columns whose latest value overwrites that of every version."`
	Type2        lang.Names       `hcl:"type2" doc:"Columns whose change ends a version and starts another. Nulls are equal. They need the next three settings."`
	From         lang.Text        `hcl:"effective_from" doc:"The dimension's date or timestamp column with a version's first moment."`
	To           lang.Text        `hcl:"effective_to" doc:"The one with the moment after its last."`
	AsOf         lang.RowText     `hcl:"as_of" doc:"When an input row's values took effect: a parameter, or an expression over the row. One that is null or cannot be computed fails the job."`
	OpenEnd      lang.RowText     `hcl:"open_end" doc:"The constant in effective_to of a version that has not ended; null by default."`
	Current      lang.Text        `hcl:"current" doc:"The dimension's bool column, if any, that is true for such a version."`
	CodeColumn   lang.Text        `hcl:"code_column" doc:"The name of the code in the changes; change_code by default."`
	Rejecting
	Described

	sides
	operator                 op.History
	moment                   program
	rowKey, code             link.Column
	version, source          link.Columns
	rows, dimension, changes *link.Link
}

func (d *scd) Derive(s *Stage) {
	d.moment.stage = s
	if !d.takeSides(s, &d.Dimension, &d.Input, &BothSorted{Partition: d.Partition, Keys: d.Keys}, false) || !d.deriveVersions(s) {
		for _, name := range []string{"", "dimension", "changes"} {
			s.giveOptional(name, link.Shape{Broken: true})
		}
		s.giveRejects(link.Shape{Broken: true}, &d.Rejecting, true)
		return
	}
	var input link.Columns
	for _, c := range d.right.Columns {
		united := d.column(d.sourceName(c.Name))
		input = append(input, link.Column{Name: c.Name, ID: united.ID, Type: united.Type})
	}
	versions := link.Shape{Columns: d.version, Sequenced: true}
	d.rows = s.give("", s.selected(d.shape.With(input.With(d.rowKey)), &d.Select))
	d.dimension, d.changes = s.giveOptional("dimension", versions), s.giveOptional("changes", versions.With(s.withCode(d.version, d.code)))
	s.giveRejects(d.shape.With(input), &d.Rejecting, d.AsOf.Set)
	if !s.isRead(d.dimension) && !s.isRead(d.changes) {
		s.diags().Warn(diag.UnreadOutput, s.Head, "nothing reads the dimension's new rows, so their keys would be given out again").
			WithFix("Read %s or %s.", d.dimension.Address, d.changes.Address)
	}
}

// managed returns the settings that name a column which the stage fills in.
func (d *scd) managed() []*lang.Text {
	return []*lang.Text{&d.SurrogateKey, &d.From, &d.To, &d.Current}
}

func (d *scd) isManaged(name string) bool {
	return slices.ContainsFunc(d.managed(), func(t *lang.Text) bool { return t.Set && t.Value == name })
}

// sourceName keeps an input's column apart from a managed one of the same name.
func (d *scd) sourceName(name string) string {
	if d.isManaged(name) {
		return "#" + name
	}
	return name
}

// managedColumn resolves a setting on the dimension.
func (d *scd) managedColumn(s *Stage, name *lang.Text, want string, fits func(schema.Type) bool) link.Column {
	c := d.left.Named(name, s.diags())
	if c.Sound() && !fits(c.Type) {
		s.diags().Error(diag.TypeMismatch, name.At, "%s is %s, but must be %s", c.Name, c.Type, want).WithFix("Change its type, or name another column.")
	}
	return c
}

// deriveVersions checks the settings, and reports whether they are sound.
func (d *scd) deriveVersions(s *Stage) bool {
	diags := s.diags()
	if history := d.Type2.Set || d.From.Set || d.To.Set || d.AsOf.Set || d.Current.Set; history && (!d.From.Set || !d.To.Set || !d.AsOf.Set) {
		diags.Error(diag.MissingAttribute, s.Head, "history needs effective_from, effective_to and as_of").WithFix("Set all three.")
	}
	key := d.managedColumn(s, &d.SurrogateKey, "an integer that is not nullable and fits an int64", func(t schema.Type) bool {
		return t.IsInteger() && t.Kind != schema.Uint64 && !t.Nullable
	})
	from := d.managedColumn(s, &d.From, "a date or a timestamp", func(t schema.Type) bool { return t.IsTemporal() && t.Kind != schema.Time })
	to := d.managedColumn(s, &d.To, "of the type of effective_from, and nullable unless there is an open_end", func(t schema.Type) bool {
		return !from.Sound() || t.Kind == from.Type.Kind && (t.Nullable || d.OpenEnd.Set)
	})
	d.managedColumn(s, &d.Current, "a bool", func(t schema.Type) bool { return t.Kind == schema.Bool })
	d.checkTracked(s)
	source := slices.Clone(d.right.Columns)
	for i := range source {
		source[i].Name = d.sourceName(source[i].Name)
	}
	label := lang.Label{Name: "as_of", At: d.AsOf.At}
	asOf := s.scope(s.columnsOf(d.right.Shape)).Compile(&d.AsOf)
	if moment := d.moment.define("setting", label, s.assign(asOf, from.Type.Required(), label, false), 0); moment.Sound() {
		source = append(source, link.Column{Name: from.Name, ID: moment.ID, Type: moment.Type})
	}
	d.source, d.operator.OpenEnd.Null = source, true
	if end := s.assign(s.scope(s.notConstant).Compile(&d.OpenEnd), to.Type, lang.Label{Name: "open_end", At: d.OpenEnd.At}, false); end != nil {
		d.operator.OpenEnd = s.constant(end, &d.OpenEnd)
	}
	if diags.HasErrors() || !key.Sound() || !d.unite(d.left.Columns, source, d.Keys.Items) {
		return false
	}
	d.describeVersions(s, key.Type)
	return true
}

// checkTracked checks that the input has each column that the stage does not fill in, and that none has two roles.
func (d *scd) checkTracked(s *Stage) {
	for _, c := range d.left.Columns {
		if !d.isManaged(c.Name) && !d.right.Columns.Has(c.Name) {
			s.diags().Error(diag.UnknownColumn, d.Input.At, "%s lacks the dimension's column %s", d.right.From.Address, c.Name).WithFix("Add it upstream.")
		}
	}
	roles := slices.Clone(d.Keys.Items)
	for _, t := range d.managed() {
		if t.OK() {
			roles = append(roles, lang.Label{Name: t.Value, At: t.At})
		}
	}
	for _, names := range []*lang.Names{&d.Type1, &d.Type2} {
		if names.OK() {
			d.left.Resolve(names.Items, s.diags())
			roles = append(roles, names.Items...)
		}
	}
	for i, role := range roles {
		if slices.ContainsFunc(roles[:i], func(earlier lang.Label) bool { return earlier.Name == role.Name }) {
			s.diags().Error(diag.DuplicateName, role.At, "%s has another role in this stage already", role.Name).WithFix("Give each column one.")
		}
	}
}

func (d *scd) describeVersions(s *Stage, keyType schema.Type) {
	h := &d.operator
	h.Surrogate, h.From, h.To = d.column(d.SurrogateKey.Value).ID, d.column(d.From.Value).ID, d.column(d.To.Value).ID
	_, most := keyType.Range()
	h.MaxSurrogate = int64(min(most.Lo, math.MaxInt64))
	filled := []*vector.ID{&h.NewKey, &h.NewFrom, &h.NewTo, &h.Current}
	for _, c := range d.left.Columns {
		united := d.column(c.Name)
		column := s.newColumn(c.Name, united.Type, united.ID)
		rename := op.Rename{From: united.ID, To: column.ID}
		switch role := slices.IndexFunc(d.managed(), func(t *lang.Text) bool { return t.Set && t.Value == c.Name }); {
		case role >= 0:
			*filled[role] = column.ID
		case d.Type1.Has(c.Name):
			h.Type1, h.Overwritten = append(h.Type1, united.ID), append(h.Overwritten, rename)
		case d.Type2.Has(c.Name):
			h.Type2, h.Kept = append(h.Type2, united.ID), append(h.Kept, rename)
		default:
			h.Kept = append(h.Kept, rename)
		}
		d.version = append(d.version, column)
	}
	d.rowKey, d.code = s.newColumn(d.SurrogateKey.Value, keyType, h.Surrogate), s.newColumn(cmp.Or(d.CodeColumn.Value, changeCodeColumn), schema.Of(schema.Int8))
	s.origins.steer(slices.Concat(h.Type1, h.Type2)...)
	h.RowKey, h.Code, h.KeyFields = d.rowKey.ID, d.code.ID, d.keys.Fields()
}

func (d *scd) Lower(l *Lowering) {
	s, h := d.stage, &d.operator
	var then link.Order
	if h.From != 0 {
		then = link.Order{{Order: keys.Order{Column: h.From}}, {Order: keys.Order{Column: h.To, NullsLast: true}}}
	}
	dimension := d.union.rows(l, 0, d.left, d.shape.Sort)
	d.widening[1].steps = append(d.moment.steps, d.widening[1].steps...)
	rows, twoSided := d.sorted(l, dimension, d.union.rows(l, 1, d.right, d.shape.Sort), then)
	key, _ := d.left.Columns.Find(d.SurrogateKey.Value)
	highest := op.Measure{Function: aggregate.Lookup("max"), Arg: vectorColumn(key), Result: vector.Column{ID: l.IDs.New(), Type: key.Type.OrNull(true)}}
	l.Aside(func() {
		rows = l.Broadcast(rows, l.Aggregate(dimension, &op.Aggregate{Measures: []op.Measure{highest}}, nil, "the highest "+key.Name), highest.Result, "the highest "+key.Name)
	})
	h.TwoSided, h.Highest = twoSided, highest.Result.ID
	rows, versions := l.History(rows, h, vectorColumn(d.rowKey), d.version.With(d.code), "the versions of each "+d.keys.String()+d.nullRule())
	late := sureCall("is_null", expr.ColumnOf(d.rowKey.ID, d.rowKey.Type.OrNull(true)))
	late.Text = "the row is older than its key's present version, and no earlier version agrees with it"
	refusal := &op.Transform{Steps: []op.Step{{Action: op.Refuse, Expr: late, Label: "late_change"}}, Routes: []vector.ID{0}, Rejects: s.Rejects.policy}
	routes, rejects := l.Transform(rows, refusal, "reject", "late changes")
	l.Streams[d.rows], l.Streams[s.Rejects.Link] = routes[0], rejects
	changed := op.Step{Expr: sureCall("!=", d.code.Expr(), code(op.Unchanged)), Column: l.IDs.New()}
	routes, _ = l.Transform(versions, &op.Transform{Steps: []op.Step{changed}, Routes: []vector.ID{0, changed.Column}}, "route", "the versions")
	l.Streams[d.dimension], l.Streams[d.changes] = routes[0], routes[1]
}
