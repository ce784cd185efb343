package view

import (
	"fmt"

	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/lang"
)

func describePin(pin release.Pin) string {
	return fmt.Sprintf("%s: release %s, from commit %.7s", pin.Name, lang.ShortRelease(pin.Digest), pin.Commit)
}

func describePromotion(p *release.Promotion) string {
	switch {
	case !p.Changed:
		return p.Environment + " runs that already."
	case p.Written:
		return fmt.Sprintf("Commit %s, which now pins %s to:", p.File, p.Environment)
	}
	return fmt.Sprintf("Nothing was written. %s would be pinned to:", p.Environment)
}

func (p *page) promotion(promotion *release.Promotion) {
	p.line("\n%s", describePromotion(promotion))
	for _, pin := range promotion.Releases {
		p.line("  %s", describePin(pin))
	}
}

func (p *page) environments(all []release.Standing) {
	for i, s := range all {
		if i > 0 {
			p.line("")
		}
		switch name := p.paint(bold, s.Environment); {
		case s.From == "":
			p.line("%s runs the working tree", name)
		case len(s.Releases) == 0:
			p.line("%s runs nothing until it is promoted from %s", name, s.From)
		default:
			p.line("%s is promoted from %s", name, s.From)
		}
		for _, pin := range s.Releases {
			p.line("  %s", p.paint(cyan, describePin(pin)))
		}
		var rows [][]painted
		for _, u := range s.Units {
			row := []painted{plain(u.Name), p.paint(dim, u.Logic[:8])}
			if u.Proven {
				row = append(row, p.paint(green, "has succeeded"))
			} else if s.Unknown == "" {
				row = append(row, p.paint(yellow, "has not yet succeeded"))
			}
			if run := u.LastRun; run != nil {
				row = append(row, plain(fmt.Sprintf("last: run %d, ", run.Number))+p.runStatus(run)+plain(fmt.Sprintf(", %s UTC, by %s", run.Started.Format(moment), run.By)))
			}
			rows = append(rows, row)
		}
		if p.table(rows); s.Unknown != "" {
			p.line("  %s %s", p.paint(yellow, "Its ledger cannot be read:"), s.Unknown)
		}
	}
}
