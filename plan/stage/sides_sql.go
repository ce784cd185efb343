package stage

import (
	"strconv"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

// sideBySideSQL is two inputs' rows, paired.
type sideBySideSQL struct {
	*sql.Rows
	left, right       *sql.Rows
	hasLeft, hasRight string
	values            sql.Values // the keys, to which a stage adds its other columns
}

// pairSQL pairs the first row of each key on the left with the first on the right, and so on, in the order of the keys.
func (p *pairs) pairSQL(q *sql.Script, keys link.Columns, unique bool) *sideBySideSQL {
	s := &sideBySideSQL{left: q.Take(p.left), right: q.Take(p.right), values: sql.Values{}}
	var places [2]string
	for i, side := range []*sql.Rows{s.left, s.right} {
		var groups []string
		for _, key := range keys {
			groups = append(groups, side.Named(key.Name).SQL)
		}
		if places[i] = side.Place(groups, false); unique {
			side.FailIf(places[i]+" > 1", "an input has several rows for one key")
		}
	}
	on := []string{places[0] + " = " + places[1]}
	for _, key := range keys {
		left, right := s.left.Named(key.Name), s.right.Named(key.Name)
		on, s.values[key.Name] = append(on, q.Compare(left, sql.Same, right)), "coalesce("+q.Cast(left.SQL, key.Type)+", "+q.Cast(right.SQL, key.Type)+")"
	}
	s.Rows, s.hasLeft, s.hasRight = s.left.Join("FULL", s.right, on...), places[0]+" IS NOT NULL", places[1]+" IS NOT NULL"
	var order []string
	for _, key := range p.shape.Sort[:len(keys)] {
		order = append(order, q.Term(s.values[key.Name], key))
	}
	s.OrderBy(append(order, "coalesce("+places[0]+", "+places[1]+")")...)
	return s
}

// differ is true where the sides are not the same in some columns. Nulls are equal.
func (s *sideBySideSQL) differ(names ...string) string {
	var differences []string
	for _, name := range names {
		differences = append(differences, s.Compare(s.left.Named(name), sql.Differs, s.right.Named(name)))
	}
	return sql.Any(differences...)
}

// either returns a column from the right where a condition is true, and otherwise from the left, if that has one.
func (s *sideBySideSQL) either(condition string, c link.Column) string {
	if !s.left.Shape.Columns.Has(c.Name) {
		return s.right.Named(c.Name).SQL
	}
	return sql.Choose(condition, s.Cast(s.right.Named(c.Name).SQL, c.Type), s.Cast(s.left.Named(c.Name).SQL, c.Type))
}

// showBoth adds each side's columns under a prefix.
func (s *sideBySideSQL) showBoth(keys link.Columns, leftPrefix, rightPrefix string) {
	for prefix, side := range map[string]*sql.Rows{leftPrefix: s.left, rightPrefix: s.right} {
		for _, c := range without(side.Shape.Columns, keys) {
			s.values[prefix+c.Name] = side.Of(c).SQL
		}
	}
}

// written returns each kind of change's code.
func (c *ChangeCodes) written() (copied, inserted, deleted, edited string) {
	code := func(stated lang.Count, usual int) string {
		if stated.Set {
			usual = stated.Value
		}
		return strconv.Itoa(usual)
	}
	return code(c.CopyCode, 0), code(c.InsertCode, 1), code(c.DeleteCode, 2), code(c.EditCode, 3)
}

// translate codes each pair. show adds the output's other columns, and kept is the default of keep.
func (c *Comparing) translate(q *sql.Script, show func(*sideBySideSQL), kept ...string) {
	s := c.sides.stage
	rows := c.pairSQL(q, c.keys, c.OnDuplicate.Value != "pair")
	copied, inserted, deleted, edited := c.written()
	change := rows.Mark(sql.Choose("NOT "+rows.hasLeft, inserted, "NOT "+rows.hasRight, deleted, rows.differ(c.valueNames(s, &c.Values, &c.Ignore)...), edited, copied))
	if c.Keep.Set {
		kept = c.keptNames(s)
	}
	codes := sql.Values{"copy": copied, "insert": inserted, "delete": deleted, "edit": edited}
	var wanted []string
	for _, name := range kept {
		wanted = append(wanted, change+" = "+codes[name])
	}
	show(rows)
	rows.values[c.codeName().Name] = change
	rows.GiveValues(c.output, sql.Any(wanted...), rows.values)
}
