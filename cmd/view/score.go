package view

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/score"
)

func runsOn(environment string, partitions int) string {
	on := "on " + count(int64(partitions), "partition")
	if environment != "" {
		return "in " + environment + ", " + on
	}
	return on
}

func (p *page) score(s *score.Score) {
	p.line("%s %s", p.paint(bold, "Score of job "+s.Job), runsOn(s.Environment, s.Partitions))
	p.parameters(s.Parameters, s.Batch)
	for _, phase := range s.Phases {
		p.section(fmt.Sprintf("Phase %d, fused on %s", phase.Number, count(int64(phase.Partitions), "partition")), p.operatorRows(phase.Root, "", ""))
	}
	p.section("Fragments on the cluster", p.fragmentRows(s.Fragments))
	p.section("Partitioning and order", p.arrangementRows(s))
	var replaced, rejects, waived, targets [][]painted
	for _, r := range s.Replaced {
		replaced = append(replaced, []painted{plain(r.Stage), plain(r.What+": ") + p.paint(dim, r.Why)})
	}
	p.section("Replaced by the optimizer, with the same result", replaced)
	for _, r := range s.Rejects {
		rejects = append(rejects, []painted{plain(r.Stage), p.destination(r), p.paint(dim, prefixed("the job fails at: ", r.Limit))})
	}
	p.section("Rejects", rejects)
	for _, w := range s.Waived {
		waived = append(waived, []painted{plain(w.Stage), p.paint(yellow, w.Code), plain(w.Reason)})
	}
	p.section("Waived warnings", waived)
	for _, t := range s.Targets {
		targets = append(targets, []painted{plain(t.Stage), plain(t.Mode + " " + t.Path + t.Table + prefixed(" of ", t.Connection)), plain(t.Guarantee), p.paint(dim, prefixed("collector: ", t.Collector))})
	}
	if p.section("Targets", targets); len(targets) > 0 {
		p.line("  %s", p.paint(dim, strings.ReplaceAll(s.Commit, ". ", ".\n  ")))
	}
}

func (p *page) fragmentRows(fragments []score.Fragment) (rows [][]painted) {
	for _, f := range fragments {
		phase := fmt.Sprintf("phase %d", f.Phase)
		add := func(where string, stages []string, note string) {
			if len(stages) > 0 {
				rows, phase = append(rows, []painted{plain(phase), plain(where), plain(strings.Join(stages, ", ")), p.paint(dim, note)}), ""
			}
		}
		add("tasks"+prefixed(" in the pool ", f.Pool), f.Spread, f.Tasks)
		add("broadcast", f.Copies, "each task that needs these rows has a copy")
		add("lead", f.Lead, "one worker has all the rows")
	}
	return rows
}

func (p *page) section(title string, rows [][]painted) {
	if len(rows) > 0 {
		p.heading(title)
		p.table(rows)
	}
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (p *page) parameters(parameters []score.Parameter, batch *string) {
	var rows [][]painted
	for _, parameter := range parameters {
		value := p.paint(cyan, "(known at apply)")
		if parameter.Value != nil {
			value = plain(*parameter.Value)
		}
		rows = append(rows, []painted{plain(parameter.Name), value, p.paint(dim, parameter.Type+prefixed(", from ", parameter.From))})
	}
	if p.section("Parameters", rows); batch != nil {
		p.section("Batch", [][]painted{{plain(*batch), p.paint(dim, "is applied once; changed inputs need a correction")}})
	}
}

// operatorRows draws an operator and what follows it. A chain stays in one column; a fork branches.
func (p *page) operatorRows(o score.Operator, branch, trunk string) [][]painted {
	name := p.paint(dim, branch)
	if o.Via == "rejects" {
		name += p.paint(red, "rejects → ")
	} else if o.Via != "" {
		name += p.paint(cyan, o.Via+" → ")
	}
	colour, detail := green, plain(o.Detail)
	if o.HeldFor > 0 {
		colour, detail = yellow, detail+p.paint(bold, fmt.Sprintf(" ⇒ phase %d", o.HeldFor))
	}
	rows := [][]painted{{name + plain(o.Stage), p.paint(colour, o.Action) + " " + detail}}
	if o.Reason != "" {
		rows = append(rows, []painted{p.paint(dim, trunk), p.paint(dim, "("+o.Reason+")")})
	}
	for i, next := range o.Next {
		switch {
		case len(o.Next) == 1:
			rows = append(rows, p.operatorRows(next, trunk, trunk)...)
		case i == len(o.Next)-1:
			rows = append(rows, p.operatorRows(next, trunk+"└─ ", trunk+"   ")...)
		default:
			rows = append(rows, p.operatorRows(next, trunk+"├─ ", trunk+"│  ")...)
		}
	}
	return rows
}

// arrangementRows lists the inputs that are partitioned or sorted in some way.
func (p *page) arrangementRows(s *score.Score) (rows [][]painted) {
	origin := func(what string, o link.Origin) painted {
		if o == link.Inserted {
			return plain(what) + p.paint(yellow, " inserted")
		}
		return plain(what) + p.paint(dim, " "+string(o))
	}
	for _, stage := range s.Stages {
		for _, in := range stage.Inputs {
			how := origin(in.Partition, in.Partitioned)
			switch {
			case in.Partition == "any" && in.Sort == "":
				continue
			case in.Partition == "any":
				how = origin("sort "+in.Sort, in.Sorted)
			case in.Sort != "":
				how += ", " + origin("sort "+in.Sort, in.Sorted)
			}
			rows = append(rows, []painted{plain(in.Link), "→ " + plain(stage.Address), how})
		}
	}
	return rows
}

func (p *page) destination(r score.Rejects) painted {
	switch r.Action {
	case "drop":
		return p.paint(yellow, "are counted and dropped")
	case "fail":
		return "the first fails the job"
	}
	return "→ " + plain(strings.Join(r.To, ", "))
}
