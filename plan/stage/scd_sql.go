package stage

import (
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// history is a dimension's versions and the input's rows in one table, sorted by key and time, as the SQL of an scd sees them.
// Each of its strings is a value of a row.
type history struct {
	*scd
	*sql.Rows
	groups       []string
	from, to     string // a version's bounds, where null is none; from is an input row's moment too
	isVersion    string
	decides      string // it is the last input row of its moment
	live         string // it is an open version, or decides a moment that no ended version covers or follows
	starts, edit string // it starts a version; it corrects the open one in place
}

func (d *scd) Translate(q *sql.Script) {
	h := d.stacked(q)
	h.findChanges()
	key := h.Of(d.column(d.SurrogateKey.Value))

	// Each live row belongs to the version that the latest start before it made.
	highest := h.Window("max("+sql.Where(h.isVersion, key.SQL)+")", nil)
	made := h.Window("count("+sql.Where(h.starts, "1")+")", nil, h.Position())
	newKey := h.Mark(q.Cast(sql.Choose(highest+" > 0", highest, "0"), schema.DecimalOf(schema.MaxPrecision, 0)) + " + " + made)
	_, most := key.Type.Range()
	ownKey := h.Mark(sql.Choose(h.isVersion, key.SQL, sql.All(h.starts, newKey+" <= "+most.Big().String()), newKey))
	h.FailIf(sql.All(h.starts, ownKey+" IS NULL"), "the surrogate keys run out")

	h.giveRows(ownKey)
	h.giveVersions(ownKey)
}

func (d *scd) stacked(q *sql.Script) *history {
	dimension, input := q.Take(d.left), q.Take(d.right)
	dimension.Position()
	input.Position()
	input.Compute(d.moment.steps, "as_of cannot be computed")
	input.Shape.Columns = d.source
	rows, ties := q.Stack([]*sql.Rows{dimension, input}, d.columns, true)
	h := &history{scd: d, Rows: rows, groups: rows.ByID(d.keys.IDs()...), isVersion: ties[0] + " = 0"}
	h.from = rows.Mark(q.Literal(schema.Of(schema.Date), schema.Value{Null: true}))
	if h.to = h.from; d.From.Set {
		h.from, h.to = rows.Named(d.From.Value).SQL, rows.Named(d.To.Value).SQL
	}
	stated := h.to
	if d.OpenEnd.Set {
		h.to = rows.Mark("nullif(" + h.to + ", " + q.Literal(d.column(d.To.Value).Type, d.operator.OpenEnd) + ")")
	}
	rows.OrderBy(append(rows.Terms(d.shape.Sort), ties[0], sql.Ascending(h.from), stated+" NULLS LAST", ties[1])...)
	return h
}

// among returns a window function's value over a key's rows in their order, for those alone that meet a condition.
func (h *history) among(condition, function string) string {
	return h.Window(function, append(slices.Clip(h.groups), condition), h.Position())
}

// ofKey returns the greatest value among all of a key's rows that meet a condition.
func (h *history) ofKey(condition, value string) string {
	return h.Window("max("+sql.Where(condition, value)+")", h.groups)
}

// differs is true where a row's columns are not those of another, which other finds.
func (h *history) differs(names lang.Names, other func(value string) string) string {
	var differences []string
	for _, name := range names.Items {
		value := h.Named(name.Name).SQL
		differences = append(differences, value+" "+sql.Differs+" "+other(value))
	}
	return h.Let(sql.Any(differences...))
}

func (h *history) findChanges() {
	follows := h.among(h.isVersion, "lag("+h.Position()+")") + " IS NOT NULL"
	overlaps := h.Mark(sql.All(h.isVersion, sql.Any(h.to+" < "+h.from, sql.All(follows, "("+h.from+" >= "+h.among(h.isVersion, "lag("+h.to+")")+") IS NOT TRUE"))))

	h.decides = h.Mark(sql.All("NOT "+h.isVersion, h.Place(append(slices.Clip(h.groups), h.isVersion, h.from), true)+" = 1"))
	open := sql.All(h.isVersion, h.to+" IS NULL")
	settledUntil := h.ofKey(h.isVersion, "coalesce("+h.to+", "+h.from+")")
	h.live = h.Mark(sql.Any(open, sql.All(h.decides, "("+h.from+" < "+settledUntil+") IS NOT TRUE")))
	before := func(value string) string { return h.among(h.live, "lag("+value+")") }
	changed := sql.Any(before(h.Position())+" IS NULL", h.differs(h.Type2, before))
	h.edit = h.Mark("coalesce(" + sql.All(h.live, h.decides, changed, before(h.isVersion), h.from+" = "+before(h.from)) + ", FALSE)")
	h.starts = h.Mark(sql.All(h.live, h.decides, changed, "NOT "+h.edit))
	h.FailIf(overlaps, "the dimension has two rows at once for one key, or one that ends before it starts")
}

// giveRows gives each input row the key of its version, which the row that decides its moment finds.
func (h *history) giveRows(ownKey string) {
	ended, on := h.Take(h.left), []string{h.decides, "NOT " + h.live}
	for _, name := range slices.Concat(h.Keys.Items, h.Type2.Items) {
		on = append(on, h.Compare(h.Named(name.Name), sql.Same, ended.Named(name.Name)))
	}
	if h.From.Set {
		end := ended.Named(h.To.Value)
		on = append(on, "("+ended.Named(h.scd.From.Value).SQL+" > "+h.from+") IS NOT TRUE", h.from+" < "+end.SQL,
			end.SQL+" "+sql.Differs+" "+h.Literal(end.Type, h.operator.OpenEnd))
	}
	rows := h.Join("LEFT", ended, on...)
	version := rows.Window("max("+sql.Where(ownKey+" IS NOT NULL", h.Position())+")", append(slices.Clip(h.groups), h.live), h.Position())
	found := sql.Choose(h.live, rows.Window("max("+ownKey+")", []string{version}), ended.Named(h.SurrogateKey.Value).SQL)
	key := rows.Window("max("+sql.Where(h.decides, found)+")", append(slices.Clip(h.groups), h.from))
	rows.Define(h.rowKey.ID, h.Cast(key, h.rowKey.Type))
	fate := rows.Mark(sql.Choose(h.isVersion, sql.Filtered, sql.Rejects(key+" IS NULL", "late_change")))
	rows.Give(h.rows, sql.InPlay(fate))
	rows.Reject(h.stage.Rejects.translated(), fate)
}

func (h *history) giveVersions(ownKey string) {
	latest := h.ofKey(sql.All(h.live, h.decides), h.Position())
	lastValue := func(value string) string {
		return sql.Choose(latest+" IS NULL", value, h.ofKey(h.Position()+" = "+latest, value))
	}
	corrected := h.Let(sql.All(h.isVersion, h.live, h.ofKey(h.edit, "1")+" IS NOT NULL"))
	made := h.Let(sql.Any(h.isVersion, h.starts))
	end := h.Let(sql.Choose(h.live, h.among(made, "lead("+h.from+")"), h.to))
	values := sql.Values{}
	for _, c := range h.left.Columns {
		value := h.Named(c.Name).SQL
		switch {
		case c.Name == h.SurrogateKey.Value:
			value = ownKey
		case h.To.Set && c.Name == h.To.Value:
			value = "coalesce(" + end + ", " + h.Literal(c.Type, h.operator.OpenEnd) + ")"
		case h.Current.Set && c.Name == h.Current.Value:
			value = end + " IS NULL"
		case h.Type1.Has(c.Name):
			value = lastValue(value)
		default:
			value = sql.Choose(corrected, h.ofKey(h.edit, value), value)
		}
		values[c.Name] = h.Mark(value)
	}
	edited := sql.Any(corrected, end+" "+sql.Differs+" "+h.to, h.differs(h.Type1, lastValue))
	code := h.Mark(sql.Choose(h.starts, "1", h.isVersion+" AND "+edited, "3"))
	h.GiveValues(h.dimension, h.Mark(made), values)
	values[h.code.Name] = code
	h.GiveValues(h.changes, code+" IS NOT NULL", values)
}
