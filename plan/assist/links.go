package assist

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// links returns those that can be named in the job or the container, by the address that is written there.
func (a *answer) links() (links []stage.Readable) {
	if a.job == nil {
		return nil
	}
	for _, l := range a.job.Readables() {
		if written, inside := strings.CutPrefix(l.Address, a.within); inside && !strings.Contains(written, "/") {
			l.Address = written
			links = append(links, l)
		}
	}
	return links
}

// outermost returns the address of a stage, or of the container's use that it is in.
func (a *answer) outermost(address string) string {
	own, _, _ := strings.Cut(strings.TrimPrefix(address, a.within), "/")
	return own
}

// asking returns the stage that has the question, if one has.
func (a *answer) asking() *stage.Stage {
	if a.job == nil {
		return nil
	}
	for _, s := range a.job.Stages {
		if s.Within == a.within && overlaps(s.Body.SrcRange, a.at) {
			return s
		}
	}
	return nil
}

// upstreamLinks leaves out those that would lead the rows round in a circle.
func (a *answer) upstreamLinks() (options []diag.Option) {
	below := map[string]bool{}
	if s := a.asking(); s != nil {
		below[a.outermost(s.Address())] = true
	}
	for _, s := range a.stages {
		if slices.ContainsFunc(s.Links, func(l lang.LinkRef) bool { return below[a.outermost(l.Stage)] }) {
			below[a.outermost(s.Address())] = true
		}
	}
	for _, l := range a.links() {
		if l.From == nil || !below[a.outermost(l.From.Address())] {
			options = append(options, linkOption(l))
		}
	}
	return options
}

func linkOption(l stage.Readable) diag.Option {
	o := diag.Option{Name: l.Address, Kind: diag.Link, Detail: "the container's input", Doc: describeShape(l.Shape), At: l.At}
	if l.From != nil {
		o.Detail = l.From.Kind + " " + l.From.Role
	}
	return o
}

func describeShape(s link.Shape) string {
	table := lang.FieldTable(slices.DeleteFunc(slices.Clone(s.Columns), func(c link.Column) bool { return !c.Sound() }).Fields())
	if s.Broken {
		return table + "\nThe rest depends on a mistake upstream, or on a container's use."
	}
	order := "none"
	if s.Sort != nil {
		order = s.Sort.String()
	}
	return table + "\n    partition: " + oneLine(s.Partitioning.String()) + "\n    sort:      " + oneLine(order)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
