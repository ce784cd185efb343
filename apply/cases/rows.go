package cases

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/apply"
)

// Unlike is an expected row and the found one that is most like it. Either may be missing.
type Unlike struct {
	Row      int       `json:"row,omitempty"` // among the expected ones, from 1
	Expected []*string `json:"expected"`
	Found    []*string `json:"found"`
	Differs  []string  `json:"differs,omitempty"` // the columns
}

// Spell returns a value as a test's rows have it, where null is nothing at all.
func Spell(value *string) string {
	if value == nil {
		return "null"
	} else if *value == "" || *value == "null" || strings.TrimSpace(*value) != *value || strings.ContainsAny(*value, "\"\r\n\t") {
		return strconv.Quote(*value)
	}
	return *value
}

func keyOf(row []*string) (key string) {
	for _, value := range row {
		key += Spell(value) + "\t"
	}
	return key
}

// narrowed returns a table's rows with only some of its columns.
func narrowed(t apply.Table, columns []string) [][]*string {
	rows := make([][]*string, len(t.Rows))
	for _, name := range columns {
		at := slices.Index(t.Columns, name)
		for i, row := range t.Rows {
			rows[i] = append(rows[i], row[at])
		}
	}
	return rows
}

// beyond returns the places of the rows that others lack. Repeats count.
func beyond(rows, others [][]*string) (places []int) {
	left := map[string]int{}
	for _, row := range others {
		left[keyOf(row)]++
	}
	for i, row := range rows {
		key := keyOf(row)
		if left[key]--; left[key] < 0 {
			places = append(places, i)
		}
	}
	return places
}

func differing(columns []string, a, b []*string) (names []string) {
	for i, name := range columns {
		if Spell(a[i]) != Spell(b[i]) {
			names = append(names, name)
		}
	}
	return names
}

const mostUnlike = 10

// compareTables goes by the expected columns.
func compareTables(name string, wanted, seen apply.Table, ordered bool) []Failure {
	want, got := wanted.Rows, narrowed(seen, wanted.Columns)
	missing, extra := beyond(want, got), beyond(got, want)
	f := Failure{Columns: wanted.Columns, Message: fmt.Sprintf("%s lacks %d of the %d expected rows, and has %d others", name, len(missing), len(want), len(extra))}
	for _, i := range missing[:min(len(missing), mostUnlike)] {
		u, nearest := Unlike{Row: i + 1, Expected: want[i]}, -1
		for at, j := range extra {
			if differs := differing(f.Columns, want[i], got[j]); len(differs) < len(f.Columns) && (nearest < 0 || len(differs) < len(u.Differs)) || len(f.Columns) == 1 && nearest < 0 {
				nearest, u.Found, u.Differs = at, got[j], differs
			}
		}
		if f.Rows = append(f.Rows, u); nearest >= 0 {
			extra = slices.Delete(extra, nearest, nearest+1)
		}
	}
	for _, j := range extra[:min(len(extra), mostUnlike-len(f.Rows))] {
		f.Rows = append(f.Rows, Unlike{Found: got[j]})
	}
	for i := 0; f.Rows == nil && ordered && i < len(want); i++ {
		if differs := differing(f.Columns, want[i], got[i]); differs != nil {
			f.Message, f.Rows = name+" has the expected rows, but in another order", []Unlike{{i + 1, want[i], got[i], differs}}
		}
	}
	if f.Rows == nil {
		return nil
	}
	return []Failure{f}
}

// String returns the failure with each differing cell.
func (f Failure) String() string {
	lines := []string{f.Message}
	spell := func(row []*string) string {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = f.Columns[i] + "=" + Spell(value)
		}
		return strings.Join(cells, ", ")
	}
	for _, u := range f.Rows {
		switch {
		case u.Found == nil:
			lines = append(lines, fmt.Sprintf("  row %d is missing: %s", u.Row, spell(u.Expected)))
		case u.Expected == nil:
			lines = append(lines, "  not expected: "+spell(u.Found))
		}
		for _, name := range u.Differs {
			at := slices.Index(f.Columns, name)
			lines = append(lines, fmt.Sprintf("  row %d (%s=%s): %s is %s, not %s", u.Row, f.Columns[0], Spell(u.Expected[0]), name, Spell(u.Found[at]), Spell(u.Expected[at])))
		}
	}
	return strings.Join(lines, "\n")
}
