package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply"
)

func (p *page) report(r *apply.Report) {
	if r.Already {
		p.already("job "+r.Job, r.Standing)
		return
	}
	p.line("%s %s, in %.2f s", p.paint(bold, "Applied job "+r.Job), runsOn(r.Environment, r.Partitions), r.Seconds)
	p.standing(r.Standing)
	var links, fates, targets [][]painted
	for _, l := range r.Links {
		to := plain("→ " + strings.Join(l.To, ", "))
		if len(l.To) == 0 {
			to = p.paint(yellow, "discarded")
		}
		links = append(links, []painted{plain(l.Name), plain(humanize.Comma(l.Rows)), to})
	}
	p.heading("Rows on each link")
	p.table(links, 1)
	for _, s := range r.Stages {
		if text := fatesOf(s); text != "" {
			fates = append(fates, []painted{plain(s.Name), plain(text)})
		}
	}
	p.section("Rows that were not passed on", fates)
	for _, peek := range r.Peeks {
		p.peek(peek)
	}
	for _, t := range r.Targets {
		targets = append(targets, []painted{plain(t.Path + t.Table + prefixed(" of ", t.Connection)), plain(count(t.Rows, "row")), p.paint(dim, t.Mode)})
	}
	p.section("Published", targets)
	p.profile(r)
	if r.UserStatus != nil {
		p.line("\n%s %s", p.paint(bold, "User status:"), *r.UserStatus)
	}
	p.line("\n%s", p.paint(green, "Every row is accounted for."))
}

func (p *page) standing(s apply.Standing) {
	if s.Batch != nil {
		p.line("Run %d, of the batch %s", s.Run, *s.Batch)
	}
	p.notices(s.Notices)
}

func (p *page) notices(notices []string) {
	for _, notice := range notices {
		p.line("%s", p.paint(yellow, notice))
	}
}

func (p *page) already(what string, s apply.Standing) {
	if s.Batch != nil {
		p.line("%s the batch %s of %s was applied by run %d.", p.paint(bold, "Nothing to do:"), *s.Batch, what, s.Run)
	} else {
		p.line("%s", p.paint(bold, "Finished the last run of "+what))
	}
	p.notices(s.Notices)
}

func fatesOf(s apply.StageReport) string {
	var reasons, fates []string
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		reasons = append(reasons, reason+" "+humanize.Comma(s.Reasons[reason]))
	}
	add := func(n int64, fate string) {
		if n > 0 {
			fates = append(fates, humanize.Comma(n)+" "+fate)
		}
	}
	add(s.Rejected, fmt.Sprintf("rejected (%s)", strings.Join(reasons, ", ")))
	add(s.Filtered, "filtered")
	add(s.Merged, "merged")
	add(s.Skipped, "skipped as empty or as a title")
	add(s.Unused, "of the table matched nothing")
	return strings.Join(fates, "; ")
}
