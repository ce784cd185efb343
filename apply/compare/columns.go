package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/reconcile"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Every stands for all columns, in a map by name.
const Every = "*"

// nameColumns gives a side that names none those of the other, by their places.
func nameColumns(a, b *side) error {
	for _, pair := range [][2]*side{{a, b}, {b, a}} {
		switch s, other := pair[0], pair[1]; {
		case s.reader == nil:
			s.names, s.types = other.names, other.types
		case s.named || !other.named || other.reader == nil:
		case len(s.names) == len(other.names) && other.unread == nil:
			s.names = other.names
		default:
			return fmt.Errorf("%s has %d columns and no header, but %s has %d\nName them with columns=NAME,NAME,..., or state header=true or final_delimiter=true, in --set-a or --set-b",
				s.Name, len(s.names), other.Name, len(other.names)+len(other.unread))
		}
	}
	return nil
}

// placesAmong returns where each name is among others, as a source would find it in a header, or -1.
func placesAmong(names, others []string) (places []int) {
	fields := make([]tabular.Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	for _, found := range tabular.MatchNames(fields, others) {
		if len(found) != 1 {
			found = []int{-1}
		}
		places = append(places, found[0])
	}
	return places
}

// match pairs the sides' columns, and notes those that have no partner.
func (r *Result) match(a, b *side, ignore []string) (columns []reconcile.Column, _ error) {
	if err := nameColumns(a, b); err != nil {
		return nil, err
	}
	inB, all := placesAmong(a.names, b.names), slices.Concat(a.names, b.names, a.unread, b.unread)
	if len(a.names) > 0 && slices.Max(inB) < 0 {
		return nil, fmt.Errorf("%s and %s have no column name in common\nIf one has no header, say so, as in --set-a header=false. A title needs skip_lines=N, and other names columns=NAME,NAME", a.Name, b.Name)
	}
	if a.doubtful && b.doubtful && len(a.names) == len(b.names) && slices.Min(inB) >= 0 && !slices.Equal(slices.Sorted(slices.Values(a.names)), slices.Sorted(slices.Values(b.names))) {
		return nil, fmt.Errorf("the first rows of %s and %s are spelt differently, and may be data\nSay whether they name the columns, with --set header=true or header=false", a.Name, b.Name)
	}
	ignored := map[string]bool{}
	for _, name := range ignore {
		found := false
		for _, names := range [][]string{a.names, b.names, a.unread, b.unread} {
			if at := placesAmong([]string{name}, names)[0]; at >= 0 {
				found, ignored[names[at]] = true, true
			}
		}
		if !found && len(all) > 0 {
			return nil, unknown("--ignore", name, all, "neither side has")
		}
	}
	r.Ignored = slices.Sorted(maps.Keys(ignored))
	paired := [2][]bool{make([]bool, len(a.names)), make([]bool, len(b.names))}
	for i, j := range inB {
		if j < 0 {
			continue
		}
		if paired[reconcile.A][i], paired[reconcile.B][j] = true, true; !ignored[a.names[i]] && !ignored[b.names[j]] {
			columns = append(columns, reconcile.Column{Name: a.names[i], Fields: [2]int{i, j}, Rule: ruleFor(a.types[i], b.types[j])})
		}
	}
	for n, s := range []*side{a, b} {
		for i, name := range s.names {
			if !paired[n][i] && !ignored[name] {
				r.side(n).OwnColumns = append(r.side(n).OwnColumns, name)
			}
		}
		r.side(n).Unread = slices.DeleteFunc(slices.Clone(s.unread), func(name string) bool { return ignored[name] })
	}
	if len(columns) == 0 && len(all) > 0 {
		return nil, fmt.Errorf("%s and %s have no column left to compare", a.Name, b.Name)
	}
	return columns, nil
}

// ruleFor takes the type that either side has. Two that have nothing in common are compared as they are written.
func ruleFor(a, b schema.Type) reconcile.Rule {
	x, y := reconcile.RuleFor(a), reconcile.RuleFor(b)
	switch {
	case x == y || y == reconcile.Plain:
		return x
	case x == reconcile.Plain:
		return y
	case min(x, y) == reconcile.Date && max(x, y) == reconcile.Timestamp:
		return reconcile.Timestamp
	}
	return reconcile.Plain
}

func unknown(flag, name string, known []string, owner string) error {
	advice := "The columns are " + strings.Join(known[:min(len(known), 40)], ", ")
	if near := diag.Nearest(name, known); near != "" {
		advice = fmt.Sprintf("Did you mean %q?", near)
	}
	return fmt.Errorf("%s %s: %s such a column\n%s", flag, name, owner, advice)
}

func find(columns []reconcile.Column, flag, name string) (int, error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	if at := placesAmong([]string{name}, names)[0]; at >= 0 {
		return at, nil
	}
	return 0, unknown(flag, name, names, "the sides are not compared on")
}

// eachNamed calls f for every column if the values have Every, and then for those that they name.
func eachNamed[T any](columns []reconcile.Column, flag string, values map[string]T, f func(c *reconcile.Column, value T, named bool)) error {
	if value, ok := values[Every]; ok {
		for i := range columns {
			f(&columns[i], value, false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name == Every {
			continue
		}
		at, err := find(columns, flag, name)
		if err != nil {
			return err
		}
		f(&columns[at], values[name], true)
	}
	return nil
}

// arrange gives the columns their rules and tolerances, and puts first those that pair rows.
func (o *Options) arrange(c *reconcile.Comparison, columns []reconcile.Column) error {
	err := eachNamed(columns, "--tolerance", o.Tolerances, func(c *reconcile.Column, t *reconcile.Tolerance, named bool) {
		if c.Tolerance = t; named {
			c.Rule = reconcile.Number
		}
	})
	if err != nil {
		return err
	} else if err := eachNamed(columns, "--as", o.Rules, func(c *reconcile.Column, r reconcile.Rule, _ bool) { c.Rule = r }); err != nil {
		return err
	}
	for _, name := range o.Keys {
		at, err := find(columns, "--key", name)
		if err != nil {
			return err
		} else if t := columns[at].Tolerance; t != nil && t != o.Tolerances[Every] {
			return fmt.Errorf("%s is a key, so it can have no tolerance", name)
		}
		columns[at].Tolerance = nil
		c.Columns, columns = append(c.Columns, columns[at]), slices.Delete(columns, at, at+1)
	}
	if c.Keyed = len(o.Keys) > 0; !c.Keyed {
		c.Columns = slices.DeleteFunc(slices.Clone(columns), func(c reconcile.Column) bool { return c.Tolerance != nil })
		columns = slices.DeleteFunc(columns, func(c reconcile.Column) bool { return c.Tolerance == nil })
	}
	c.Keys, c.Columns = len(c.Columns), append(c.Columns, columns...)
	return nil
}
