package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/plan/diff"
	"github.com/partita-etl/partita/schema/lazy"
)

// A comment on GitHub holds 65,536 characters.
const mostCommentBytes = 60_000

// comment is Markdown in sections, of which those that would make it too long are left out.
type comment struct {
	strings.Builder
	omitted int
}

func (c *comment) add(lines ...string) {
	if section := strings.Join(lines, "\n") + "\n\n"; c.Len()+len(section) > mostCommentBytes {
		c.omitted++
	} else if len(lines) > 0 {
		c.WriteString(section)
	}
}

var (
	markup    = lazy.Regexp("[\\\\`*\\[\\]<>#!|~&$]|://|www\\.|\\b_|_\\b")
	backticks = lazy.Regexp("`+")
)

func unbroken(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(printable(text))
}

// prose keeps users' text from becoming markup, a link or a mention.
func prose(text string) string {
	escaped := markup().ReplaceAllStringFunc(unbroken(text), func(mark string) string {
		if mark == "www." {
			return `www\.`
		}
		return `\` + mark
	})
	return strings.ReplaceAll(escaped, "@", "@\u200b")
}

// fenceFor returns a run of backticks that is longer than any in a text.
func fenceFor(text string, least int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string {
	if text = unbroken(text); strings.TrimSpace(text) == "" {
		return text
	} else if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return fenceFor(text, 1) + text + fenceFor(text, 1)
}

func block(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimRight(printable(text), "\n") + "\n" + fence
}

func folded(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
}

func (r *Result) markdown() string {
	c := &comment{}
	if r.Error != "" {
		c.add("**Error:** " + prose(r.Error))
	}
	for _, d := range r.Diagnostics {
		level, _ := severity(d)
		c.add(fmt.Sprintf("**%s** %s at %s: %s. %s", level, code(string(d.Code)), code(fmt.Sprintf("%s:%d", d.Range.Filename, d.Range.Start.Line)), prose(d.Message), prose(d.Fix)))
	}
	if r.Promotion != nil {
		lines := []string{prose(describePromotion(r.Promotion)), ""}
		for _, pin := range r.Promotion.Releases {
			lines = append(lines, "- "+prose(describePin(pin)))
		}
		c.add(lines...)
	}
	if r.Diff != nil {
		c.diff(r.Diff)
	}
	for _, part := range append([]*Result{r}, r.Parts...) {
		c.plan(part, r.Drawing)
	}
	if r.Said != "" {
		c.add(prose(r.Said))
	}
	if c.omitted > 0 {
		c.WriteString("Left out for length: " + count(int64(c.omitted), "section") + ". The text and JSON forms have everything.\n")
	}
	return c.String()
}

func (c *comment) plan(r *Result, drawing *Drawing) {
	text := &page{}
	switch {
	case r.Score != nil:
		c.add("### Job " + code(r.Score.Job))
		c.add(mermaid(drawing.job(r.Score.Job), nil)...)
		text.score(r.Score)
	case r.SequenceScore != nil:
		c.add("### Sequence " + code(r.SequenceScore.Sequence))
		c.add(mermaid(sequenceGraph(r.SequenceScore), nil)...)
		text.sequenceScore(r.SequenceScore)
	default:
		return
	}
	c.add(folded("The score", block("text", text.String())))
}

var classMarks = [...]string{diff.Performance: "⚪", diff.Additive: "🟢", diff.ChangesRows: "🟠", diff.Breaking: "🔴"}

func (c *comment) diff(d *diff.Diff) {
	c.add("## " + tally(d))
	for _, u := range d.Units {
		lines := append([]string{fmt.Sprintf("### %s %s, %s: %s", classMarks[u.Class], code(u.Name), u.Kind, u.Class), ""}, listed(u.Changes)...)
		for _, reach := range reaches(u) {
			lines = append(lines, "- ➡️ reaches "+prose(reach))
		}
		c.add(lines...)
	}
	if len(d.Values) > 0 {
		c.add(append([]string{"### Environments", ""}, listed(d.Values)...)...)
	}
	for _, rows := range d.Rows {
		if title, lines := describeRows(rows); lines == nil {
			c.add(prose(title))
		} else {
			c.add(prose(title), "", block("diff", strings.Join(lines, "\n")))
		}
	}
	for _, u := range d.Units { // the graphs come last, so that they crowd no finding out
		if u.Plan != nil {
			c.add(append([]string{"#### " + code(u.Name), ""}, mermaid(jobGraph(u.Plan, nil), u.Changes)...)...)
		}
	}
}

func listed(changes []diff.Change) (lines []string) {
	const most = 100
	for _, c := range changes[:min(len(changes), most)] {
		line := fmt.Sprintf("- **%s** %s %s", c.Class, code(c.Where), prose(whatOf(c)))
		for _, run := range c.Words {
			if tag := map[diff.Kind]string{diff.Removed: "del", diff.Added: "ins"}[run.Kind]; tag != "" && len(c.Words) > 1 {
				line += "<" + tag + ">" + code(run.Text) + "</" + tag + ">"
			} else {
				line += code(run.Text)
			}
		}
		if c.Weakens {
			line += " ⚠️ **weakens a check**"
		}
		lines = append(lines, line)
	}
	if len(changes) > most {
		lines = append(lines, "- and "+count(int64(len(changes)-most), "more change"))
	}
	return lines
}

// Mermaid draws at most 500 edges, and people can follow fewer.
const mostDrawnEdges = 150

var mermaidMarkup = lazy.Regexp(`[^\pL\pN _.,/()-]`)

// mermaid draws a graph, with the nodes that have changed marked. Of a large one, it draws only those and their neighbours.
func mermaid(g graph, changes []diff.Change) []string {
	changed := func(id string) bool {
		return slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Where == id })
	}
	if len(g.Edges) > mostDrawnEdges {
		g.Edges = slices.DeleteFunc(g.Edges, func(e edge) bool { return !changed(e.From) && !changed(e.To) })
		g.Nodes = slices.DeleteFunc(g.Nodes, func(n node) bool {
			return !slices.ContainsFunc(g.Edges, func(e edge) bool { return e.From == n.ID || e.To == n.ID })
		})
		if len(g.Edges) == 0 || len(g.Edges) > mostDrawnEdges {
			return []string{"The graph is too large for a comment; `partita plan --format html` draws it."}
		}
	}
	label := func(lines ...string) string {
		for i, line := range lines {
			lines[i] = mermaidMarkup().ReplaceAllStringFunc(line, func(mark string) string { return fmt.Sprintf("#%d;", []rune(mark)[0]) })
		}
		return `"` + strings.Join(lines, "<br>") + `"`
	}
	ids, lines := map[string]int{}, []string{"flowchart LR", "  classDef changed stroke:#d97706,stroke-width:3px"}
	for i, n := range g.Nodes {
		ids[n.ID] = i
		lines = append(lines, fmt.Sprintf("  n%d[%s]%s", i, label(n.ID, n.Kind), lo.Ternary(changed(n.ID), ":::changed", "")))
	}
	for i, e := range g.Edges {
		arrow := lo.Ternary(e.Rejects, "-.->", "-->")
		if len(e.Marks) > 0 {
			arrow += "|" + label(e.Marks...) + "|"
		}
		if lines = append(lines, fmt.Sprintf("  n%d %s n%d", ids[e.From], arrow, ids[e.To])); e.Rejects {
			lines = append(lines, fmt.Sprintf("  linkStyle %d stroke:#dc2626", i))
		}
	}
	return []string{block("mermaid", strings.Join(lines, "\n"))}
}
