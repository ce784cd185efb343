package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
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
	ConditionNotMet    = "condition_not_met"
)

// Lookup adds columns from one row of each Table that it uses. Its outputs are the rows and the rejects.
type Lookup struct {
	References []Reference // one for each table
	Rejects    reject.Policy
}

// Reference is a Lookup's use of one table.
type Reference struct {
	Match
	Name                        string
	Steps                       []Step // define the Match's columns, perhaps from what an earlier reference takes
	Shown                       []schema.Field
	ShownColumns                []vector.ID // what a message says was looked up
	OnUnmet, OnMiss, OnMultiple Outcome
}

// Open implements flow.Operator.
func (l *Lookup) Open(site *flow.Site) (flow.Instance, error) {
	questions := make([]question, len(l.References))
	for i, r := range l.References {
		if questions[i] = (question{r.Match, anyMatch}); r.OnMultiple == Continue {
			questions[i].wanted = bestMatch
		}
	}
	return newMatching(site, questions, l.newLooker), nil
}

func (l *Lookup) newLooker(lane *flow.Lane, probers []*prober) matcher {
	c := &looker{Lookup: l, lane: lane, gauge: lane.NewGauge(), probers: probers, rejects: reject.NewSink(l.Rejects, lane), out: lane.NewTable(lane.Node.Outputs[0].Columns)}
	for _, r := range l.References {
		c.steppers = append(c.steppers, newStepper(r.Steps, lane))
	}
	return c
}

type looker struct {
	*Lookup
	verdicts
	lane      *flow.Lane
	gauge     memory.Gauge
	probers   []*prober
	steppers  []*stepper
	rejects   *reject.Sink
	out       *vector.Table
	selection []int32
}

func (l *looker) defineKeys(b *vector.Batch, table int) {
	l.reset(b.Rows)
	for i, p := range l.probers[:table] {
		l.steppers[i].run(b, &l.verdicts)
		p.take(b, p.find(b, l.References[i].OnMultiple == Continue))
	}
	l.steppers[table].run(b, &l.verdicts)
}

func (l *looker) Push(_ int, b *vector.Batch) error {
	l.reset(b.Rows)
	size := 0
	for i, p := range l.probers {
		r := &l.References[i]
		l.steppers[i].run(b, &l.verdicts)
		size += l.steppers[i].size()
		firsts := p.find(b, r.OnMultiple == Continue)
		if r.OnMiss != Continue || r.OnUnmet != Continue || r.OnMultiple != Continue && p.mayRepeat() {
			l.judge(b, r, p)
		}
		p.take(b, firsts)
	}
	if err := l.gauge.Set(size); err != nil {
		return err
	}
	if err := l.flush(l.rejects, b); err != nil {
		return err
	}
	l.selection = vector.Select(l.selection, l.fates, inPlay)
	// A table row counts as matched only by a row that goes on, so that a merge loses no update.
	for _, p := range l.probers {
		if len(l.selection) < b.Rows {
			for i, row := range l.selection {
				p.firsts[i] = p.firsts[row]
			}
		}
		p.use(p.firsts[:len(l.selection)])
	}
	return l.lane.Pass(0, l.out.Filter(b, l.selection))
}

func (l *looker) judge(b *vector.Batch, r *Reference, p *prober) {
	for row, first := range p.firsts {
		outcome, reason, finding := r.OnMiss, MissingReference, " has no row for "
		switch {
		case first >= 0 && !p.hasSeveral(row):
			continue
		case first >= 0:
			outcome, reason, finding = r.OnMultiple, AmbiguousReference, " has several rows for "
		case r.Only != 0 && !isTrue(b.Vectors[r.Only], int32(row)):
			outcome, reason, finding = r.OnUnmet, ConditionNotMet, " has a condition that is not met for "
		}
		describe := func(dst []byte) []byte {
			return appendKey(append(append(append(dst, "reference "...), r.Name...), finding...), r.Shown, r.ShownColumns, b, row)
		}
		switch {
		case l.fates[row] != inPlay || outcome == Continue:
		case outcome == Drop:
			l.fates[row] = filtered
			l.lane.Tally.Filtered++
		case outcome == Reject:
			l.refuse(int32(row), reason, describe)
		default:
			l.fates[row] = rejected
			l.rejects.AddFatal(int32(row), reason, describe)
		}
	}
}
