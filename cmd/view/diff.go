package view

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/apply/cases"
	"github.com/partita-etl/partita/plan/diff"
)

var classColours = [...]style{diff.Performance: dim, diff.Additive: green, diff.ChangesRows: yellow, diff.Breaking: red}

// mostShown bounds the rows and the targets that are listed for people. The JSON has them all.
const mostShown = 20

func (p *page) diff(d *diff.Diff) {
	for _, u := range d.Units {
		p.line("%s, %s: %s", p.paint(bold, u.Name), string(u.Kind), p.paint(classColours[u.Class], u.Class.String()))
		p.changes(u.Changes)
		for _, reach := range reaches(u) {
			p.line("  %s %s", p.paint(cyan, "reaches"), reach)
		}
		p.line("")
	}
	if len(d.Values) > 0 {
		p.line("%s", p.paint(bold, "Environments"))
		p.changes(d.Values)
		p.line("")
	}
	for _, rows := range d.Rows {
		if title, lines := describeRows(rows); title != "" {
			p.line("%s", p.paint(bold, title))
			for _, line := range lines {
				p.line("  %s", p.paint(map[byte]style{'-': red, '+': green, ' ': dim}[line[0]], line))
			}
			p.line("")
		}
	}
	p.line("%s", tally(d))
}

func (p *page) changes(changes []diff.Change) {
	var rows [][]painted
	for _, c := range changes {
		rows = append(rows, []painted{p.paint(classColours[c.Class], c.Class.String()), plain(c.Where), p.change(c)})
	}
	p.table(rows)
}

func (p *page) change(c diff.Change) painted {
	what := plain(whatOf(c))
	for _, run := range c.Words {
		switch whole := len(c.Words) == 1; {
		case run.Kind == diff.Same || whole:
			what += plain(run.Text)
		case run.Kind == diff.Removed:
			what += p.paint(red, "[-"+run.Text+"-]")
		default:
			what += p.paint(green, "{+"+run.Text+"+}")
		}
	}
	if c.Weakens {
		what += p.paint(red, " (weakens a check)")
	}
	return what
}

// whatOf returns what stands before a change's words.
func whatOf(c diff.Change) string {
	if len(c.Words) == 0 {
		return c.What
	}
	return c.What + ": "
}

func reaches(u *diff.Unit) (lines []string) {
	for _, e := range u.Reaches[:min(len(u.Reaches), mostShown)] {
		columns := "any row or column"
		if len(e.Columns) > 0 {
			columns = strings.Join(e.Columns, ", ")
		}
		lines = append(lines, fmt.Sprintf("%s (%s of %s): %s", e.Store, e.Target, e.Job, columns))
	}
	if more := len(u.Reaches) - mostShown; more > 0 {
		lines = append(lines, count(int64(more), "more target"))
	}
	return lines
}

// describeRows returns lines that start as a patch's do.
func describeRows(r diff.Rows) (title string, lines []string) {
	if title = "The rows of " + r.Job + prefixed(", ", r.Target); r.Test != "" {
		title += fmt.Sprintf(", in the test %q", r.Test)
	}
	if r.Failure != "" {
		return title + ": " + r.Failure, nil
	} else if len(r.Removed)+len(r.Added) == 0 {
		return title + ": the same", nil
	}
	lines = []string{"  " + strings.Join(r.Columns, ", ")}
	for i, rows := range [][][]*string{r.Removed, r.Added} {
		for _, row := range rows[:min(len(rows), mostShown)] {
			cells := make([]string, len(row))
			for j, value := range row {
				cells[j] = cases.Spell(value)
			}
			lines = append(lines, "-+"[i:i+1]+" "+strings.Join(cells, ", "))
		}
	}
	return fmt.Sprintf("%s: %d gone, %d new, %d the same", title, len(r.Removed), len(r.Added), r.Same), lines
}

func tally(d *diff.Diff) string {
	if d.Empty() {
		return "No changes."
	}
	var counts [diff.Breaking + 1]int
	for _, u := range d.Units {
		for _, c := range u.Changes {
			counts[c.Class]++
		}
	}
	for _, c := range d.Values {
		counts[c.Class]++
	}
	return fmt.Sprintf("Changes: %d breaking, %d to rows, %d additive, %d of performance only.", counts[diff.Breaking], counts[diff.ChangesRows], counts[diff.Additive], counts[diff.Performance])
}
