package view

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/plan/sequence"
)

func (p *page) sequenceScore(s *score.Sequence) {
	p.line("%s%s, with up to %s at once", p.paint(bold, "Score of sequence "+s.Sequence), prefixed(" in ", s.Environment), count(int64(s.Parallel), "job"))
	p.parameters(s.Parameters, s.Batch)
	p.section("Steps", p.stepRows(s.Steps, ""))
	p.section("On an error", p.stepRows(s.OnError, ""))
}

func (p *page) stepRows(steps []score.Step, indent string) (rows [][]painted) {
	for _, s := range steps {
		rows = append(rows, []painted{plain(indent + s.Name), p.paint(green, s.Kind) + " " + plain(s.Detail)})
		notes := []string{
			prefixed("after ", strings.Join(s.After, " and ")), prefixed("after ", strings.Join(s.AfterAny, " or ")), prefixed("when ", strings.Join(strings.Fields(s.When), " ")),
			strings.Join(s.Policies, "; "), prefixed("writes ", strings.Join(s.Writes, ", ")),
		}
		commit, _, _ := strings.Cut(s.Commit, ". ") // a job's own score has the rest
		for _, note := range append(notes, strings.TrimSuffix(commit, ".")) {
			if note != "" {
				rows = append(rows, []painted{"", p.paint(dim, "  "+note)})
			}
		}
		rows = append(rows, p.stepRows(s.Steps, indent+"  ")...)
	}
	return rows
}

var statusColours = map[sequence.Status]style{sequence.OK: green, sequence.Warning: yellow, sequence.Failed: red, sequence.Skipped: dim}

func (p *page) sequenceReport(r *apply.SequenceReport, succeeded bool) {
	if r.Already {
		p.already("sequence "+r.Sequence, r.Standing)
		return
	}
	title := "Applied sequence " + r.Sequence
	if !succeeded {
		title = "Did not finish sequence " + r.Sequence
	}
	p.line("%s%s, in %.2f s", p.paint(bold, title), prefixed(" in ", r.Environment), r.Seconds)
	p.standing(r.Standing)
	var rows [][]painted
	for _, s := range r.Steps {
		when := plain(fmt.Sprintf("%.2f s", s.Seconds))
		if s.Earlier {
			when = p.paint(dim, "earlier")
		} else if s.Status == sequence.Skipped {
			when = ""
		}
		rows = append(rows, []painted{plain(string(s.Path)), plain(s.Kind), p.paint(statusColours[s.Status], string(s.Status)), when, plain(summary(s.Written, s.Rejected, s.Message))})
	}
	p.heading("Steps")
	p.table(rows, 3)
	for _, s := range r.Steps {
		if s.Job == nil {
			continue
		}
		for _, peek := range s.Job.Peeks {
			p.peek(peek)
		}
		p.profile(s.Job)
	}
	if !succeeded {
		p.line("\nApply it again to resume run %d from the steps that are not done.", r.Run)
	}
}

// summary is a line about a step.
func summary(written, rejected int64, message string) string {
	var parts []string
	if written > 0 {
		parts = append(parts, count(written, "row")+" written")
	}
	if rejected > 0 {
		parts = append(parts, count(rejected, "row")+" rejected")
	}
	if first, _, _ := strings.Cut(message, "\n"); first != "" {
		parts = append(parts, first)
	}
	return strings.Join(parts, ", ")
}
