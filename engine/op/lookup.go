package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Outcome is what a Lookup does with a row that has no match, or several.
type Outcome uint8

// The outcomes.
const (
	Continue Outcome = iota // with nulls, or with the first match
	Drop
	Reject
	Fail
)

// The reasons for which a Lookup refuses a row.
const (
	MissingReference   = "missing_reference"
	AmbiguousReference = "ambiguous_reference"
)

// Lookup adds columns from one row of each Table that it uses. Its outputs are the rows and the rejects.
type Lookup struct {
	References []Reference // one for each table; a later one may key on what an earlier one takes
	Rejects    reject.Policy
}

// Reference is a Lookup's use of one table.
type Reference struct {
	Match
	Name               string
	KeyFields          []schema.Field // for messages
	OnMiss, OnMultiple Outcome
}

// Open implements flow.Operator.
func (l *Lookup) Open(*flow.Site) (flow.Instance, error) { return &lookup{Lookup: l}, nil }

type lookup struct {
	flow.State
	*Lookup
}

func (l *lookup) Consumer(lane *flow.Lane) flow.Consumer {
	c := &looker{Lookup: l.Lookup, lane: lane, rejects: reject.NewSink(l.Rejects, lane), out: lane.NewTable(lane.Node.Outputs[0].Columns)}
	for i, r := range l.References {
		c.probers = append(c.probers, newProber(lane, i, r.Match))
	}
	return c
}

type looker struct {
	*Lookup
	lane      *flow.Lane
	probers   []*prober
	rejects   *reject.Sink
	out       *vector.Table
	fates     []fate
	selection []int32
}

func (l *looker) Push(_ int, b *vector.Batch) error {
	l.fates = vector.Zeroed(l.fates, b.Rows)
	for i, p := range l.probers {
		r := &l.References[i]
		firsts := p.find(b)
		if r.OnMiss != Continue || r.OnMultiple != Continue && p.next != nil {
			l.judge(b, r, p, firsts)
		}
		p.take(b, firsts)
	}
	if err := l.rejects.Flush(b); err != nil {
		return err
	}
	l.selection = vector.Select(l.selection, l.fates, inPlay)
	return l.lane.Pass(0, l.out.Filter(b, l.selection))
}

func (l *looker) judge(b *vector.Batch, r *Reference, p *prober, firsts []int32) {
	for row, first := range firsts {
		outcome, reason, finding := r.OnMiss, MissingReference, "no row"
		if first >= 0 {
			if p.after(first) < 0 {
				continue
			}
			outcome, reason, finding = r.OnMultiple, AmbiguousReference, "several rows"
		}
		describe := func(dst []byte) []byte { return r.describe(dst, finding, b, row) }
		switch {
		case l.fates[row] != inPlay || outcome == Continue:
		case outcome == Drop:
			l.fates[row] = filtered
			l.lane.Tally.Filtered++
		case outcome == Reject:
			l.fates[row] = rejected
			l.rejects.Add(int32(row), reason, describe)
		default:
			l.fates[row] = rejected
			l.rejects.AddFatal(int32(row), reason, describe)
		}
	}
}

func (r *Reference) describe(dst []byte, finding string, b *vector.Batch, row int) []byte {
	dst = append(append(append(append(dst, "reference "...), r.Name...), " has "...), finding...)
	joint := " for "
	for i, field := range r.KeyFields {
		dst = append(append(append(dst, joint...), field.Name...), " = "...)
		dst, joint = text.AppendValue(dst, field.Type, b.Vectors[r.Keys[i]].Peek(row)), ", "
	}
	return dst
}
