package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/lang"
)

// Runs is what one of the runs commands has to say.
type Runs struct {
	List []*ledger.Run `json:"runs,omitzero"`
	*runs.Detail
	Changed  *ledger.Run     `json:"ended_as,omitempty"`
	Notices  []string        `json:"notices,omitempty"`
	Pruned   *ledger.Pruned  `json:"pruned,omitempty"`
	Replayed []*apply.Report `json:"replayed,omitempty"`
}

func (p *page) runs(r *Runs) {
	switch {
	case r.Detail != nil:
		p.runDetail(r.Detail)
	case r.Changed != nil:
		p.line("Run %d, of %s: %s", r.Changed.Number, r.Changed.String(), p.runStatus(r.Changed))
	case r.Pruned != nil:
		p.line("Removed %s, and the logs and saved inputs of %s of batches.", count(int64(r.Pruned.Runs), "run"), count(int64(r.Pruned.Batches), "run"))
	case len(r.List) > 0:
		p.runList(r.List)
	case r.List != nil:
		p.line("There are no runs.")
	}
	for _, report := range r.Replayed {
		p.report(report)
	}
	p.notices(r.Notices)
}

const moment = "2006-01-02 15:04:05"

var runColours = map[ledger.Status]style{ledger.Running: cyan, ledger.Succeeded: green, ledger.Reset: dim}

func (p *page) runStatus(run *ledger.Run) painted {
	return p.paint(cmp.Or(runColours[run.Status], red), string(run.Status))
}

func took(started, ended time.Time) painted {
	if ended.IsZero() {
		return ""
	}
	return plain(fmt.Sprintf("%.2f s", ended.Sub(started).Seconds()))
}

func (p *page) runList(list []*ledger.Run) {
	rows := [][]painted{{p.paint(dim, "run"), p.paint(dim, "of"), p.paint(dim, "status"), p.paint(dim, "started (UTC)"), p.paint(dim, "took")}}
	for _, run := range list {
		rows = append(rows, []painted{
			plain(fmt.Sprint(run.Number)), plain(run.String()), p.runStatus(run), plain(run.Started.Format(moment)), took(run.Started, run.Ended),
			p.paint(dim, prefixed("correction: ", run.Correction)),
		})
	}
	p.table(rows, 0, 4)
}

func (p *page) runDetail(d *runs.Detail) {
	p.line("%s%s: %s", p.paint(bold, fmt.Sprintf("Run %d, of %s", d.Number, d.String())), prefixed(" in ", d.Environment), p.runStatus(d.Run))
	p.line("Release %s.", lang.ShortRelease(d.Release))
	p.line("Started %s UTC. %s, the last by %s.", d.Started.Format(moment), count(int64(d.Attempts), "attempt"), d.By)
	if d.Corrects != 0 {
		p.line("It corrects run %d: %s", d.Corrects, d.Correction)
	}
	if d.Message != "" {
		p.line("%s", p.paint(red, d.Message))
	}
	var parameters, steps, links, inputs, outbox [][]painted
	for _, parameter := range d.Parameters {
		value := *cmp.Or(parameter.Value, new("null"))
		if parameter.Hidden {
			value = "(hidden)"
		}
		parameters = append(parameters, []painted{plain(parameter.Name), plain(value)})
	}
	for _, s := range d.Steps {
		row := []painted{plain(cmp.Or(string(s.Path), d.Name)), plain(s.Kind), plain(string(s.State)), took(s.Started, s.Ended)}
		if o := s.Outcome; o != nil && !s.Pending() {
			row = append(row, plain(summary(o.Written, o.Rejected, o.Message)))
			row[2] = p.paint(statusColours[o.Status], string(o.Status))
			for _, name := range slices.Sorted(maps.Keys(o.Rows)) {
				links = append(links, []painted{row[0], plain(name), plain(humanize.Comma(o.Rows[name]))})
			}
		}
		steps = append(steps, row)
	}
	for _, in := range d.Inputs {
		inputs = append(inputs, p.inputRows(in)...)
	}
	for _, delivery := range d.Outbox {
		state := "not delivered"
		if delivery.Delivered {
			state = "delivered"
		}
		outbox = append(outbox, []painted{plain(string(delivery.Path)), plain(delivery.ID), plain(fmt.Sprintf("%s, at try %d", state, delivery.Tries))})
	}
	p.section("Parameters", parameters)
	p.section("Steps", steps)
	p.section("Rows on each link", links)
	p.section("Inputs", inputs)
	if p.section("Outbox", outbox); len(d.Log) > 0 {
		p.heading("Log")
	}
	for _, e := range d.Log {
		p.entry("  ", e)
	}
}

func (p *page) inputRows(in *ledger.Input) (rows [][]painted) {
	name, saved := plain(strings.TrimSpace(string(in.Path)+" "+in.Source)), painted("")
	if in.Saved {
		saved = p.paint(cyan, "saved")
	}
	for _, f := range in.Files {
		rows = append(rows, []painted{name, plain(f.Name), p.paint(dim, "sha256 "+f.SHA256), saved})
	}
	if q := in.Query; q != nil {
		rows = append(rows, []painted{name, plain(q.Selection.String() + " of " + q.Endpoint.Name), p.paint(dim, q.Digest), saved})
	}
	return rows
}
