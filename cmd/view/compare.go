package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/engine/reconcile"
)

func amount(n int64) painted { return plain(humanize.Comma(n)) }

func (p *page) comparison(r *compare.Result) {
	sides := []compare.Side{r.A, r.B}
	for n, s := range sides {
		p.line("%s  %s: %s", p.paint(bold, reconcile.SideNames[n]), s.Name, strings.Join(factsOf(s, len(r.Keys) > 0), "; "))
	}
	p.line("")
	p.table([][]painted{
		{amount(r.Same), "the same"}, {amount(r.Tolerated), "within tolerance"}, {amount(r.Changed), "changed"},
		{amount(r.Missing), "missing: only in A"}, {amount(r.Extra), "extra: only in B"},
	}, 0)
	p.comparedColumns(r.Columns)
	for kind := range reconcile.Duplicate + 1 {
		p.samples(r, slices.DeleteFunc(slices.Clone(r.Samples), func(s reconcile.Sample) bool { return s.Kind != kind }))
	}
	p.line("")
	for n, s := range sides {
		p.listed("Only "+reconcile.SideNames[n]+" has these columns, which --ignore can leave out", s.OwnColumns)
		p.listed("These columns of "+reconcile.SideNames[n]+" cannot be read, since they are nested or have no name of their own", s.Unread)
	}
	if p.listed("Ignored", r.Ignored); len(r.Keys) == 0 && r.Missing > 0 && r.Extra > 0 {
		p.line("With --key, rows that have changed are paired, and their columns named.")
	}
	if r.Out != "" {
		p.line("Every difference is in %s.", r.Out)
	}
	if r.Equal {
		p.line("%s", p.paint(green, "Equal."))
	} else {
		p.line("%s", p.paint(red, "Different."))
	}
}

func factsOf(s compare.Side, keyed bool) []string {
	facts, repeated := []string{count(s.Rows, "row")}, "row"
	if keyed {
		repeated = "key"
	}
	if !s.Header && s.Rows > 0 {
		facts = append(facts, "no header")
	}
	if s.Skipped > 0 {
		facts = append(facts, count(s.Skipped, "line")+" skipped")
	}
	if s.RepeatedKeys > 0 {
		facts = append(facts, count(s.Surplus, "duplicate")+" of "+count(s.RepeatedKeys, repeated))
	}
	return facts
}

func (p *page) listed(what string, names []string) {
	if len(names) > 0 {
		p.line("%s: %s.", what, strings.Join(names, ", "))
	}
}

// comparedColumns shows those that differ, or that were compared as more than text.
func (p *page) comparedColumns(columns []compare.Column) {
	rows := [][]painted{{p.paint(dim, "column"), p.paint(dim, "compared as"), p.paint(dim, "changed"), p.paint(dim, "within tolerance")}}
	var alike []string
	for _, c := range columns {
		as := string(c.Rule)
		if c.Tolerance != "" {
			as += ", within " + c.Tolerance
		}
		if c.Changed+c.Tolerated > 0 || c.Rule != reconcile.Plain {
			rows = append(rows, []painted{plain(c.Name), plain(as), amount(c.Changed), amount(c.Tolerated)})
		}
		if c.Changed > 0 && c.Alike == c.Changed {
			alike = append(alike, c.Name)
		}
	}
	if len(rows) > 1 {
		p.line("")
		p.table(rows, 2, 3)
	}
	p.listed("These differ only in what --as COLUMN=number, --trim or --empty-is-null would overlook", alike)
}

// samples shows some of one kind. Of changed rows it shows the keys, and the columns in which any differs.
func (p *page) samples(r *compare.Result, samples []reconcile.Sample) {
	if len(samples) == 0 {
		return
	}
	p.heading("First " + samples[0].Kind.String() + " rows")
	rows, shown := [][]painted{{p.paint(dim, "in"), p.paint(dim, "line"), p.paint(dim, "copies")}}, []int(nil)
	for i, c := range r.Columns[:len(samples[0].Rows[0].Values)] {
		if samples[0].Kind != reconcile.Changed || i < len(r.Keys) || slices.ContainsFunc(samples, func(s reconcile.Sample) bool { return slices.Contains(s.Changed, c.Name) }) {
			rows[0], shown = append(rows[0], p.paint(dim, c.Name)), append(shown, i)
		}
	}
	for _, s := range samples {
		for _, row := range s.Rows {
			cells := []painted{plain(row.Side), plain(strconv.FormatInt(row.Line, 10)), amount(row.Copies)}
			for _, i := range shown {
				cells = append(cells, p.peeked(row.Values[i]))
			}
			rows = append(rows, cells)
		}
	}
	p.table(rows, 1, 2)
}
