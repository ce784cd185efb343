package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
)

// Table is rows held for matching.
type Table struct {
	step     *Step
	feeds    []*phase
	columns  []vector.Column
	origin   vector.ID
	sequence sequence
}

// Table holds a stream's rows by key.
func (b *Builder) Table(s Stream, t *op.Table, detail string) *Table {
	step := b.add(t, "build table", detail)
	if t.LoadFrom != nil {
		step.Action = "load table"
	}
	step.Holds, step.Reason = true, "all partitions share one copy"
	b.read(step, s, append(slices.Clip(t.Keys), t.Range.Low, t.Range.High), nil)
	return &Table{step: step, feeds: s.feeds, columns: b.offers[s.port], origin: s.origin, sequence: s.sequence}
}

// takes lets a step read a table, and returns the columns that it gains.
func (t *Table) takes(step *Step, take []op.Rename) []vector.Column {
	step.Uses, step.uses = append(step.Uses, t.step.Node), append(step.uses, use{t.step, carriesOf(take)})
	gained := make([]vector.Column, len(take))
	for i, r := range take {
		gained[i] = vector.Column{ID: r.To, Type: t.columns[vector.IndexOf(t.columns, r.From)].Type}
	}
	return gained
}

const rejoinReason = "the table that these rows are matched against depends on them"

// Lookup adds columns from tables, one for each reference.
func (b *Builder) Lookup(s Stream, l *op.Lookup, tables []*Table, detail string) (rows, rejects Stream) {
	var until []*phase
	var needs []vector.ID
	var gained []vector.Column
	for i := range l.References {
		r := &l.References[i]
		r.Steps = b.pinned(s, r.Steps)
		read, defined := op.StepColumns(r.Steps)
		until, needs, gained = append(until, tables[i].feeds...), slices.Concat(needs, read, r.Needs(), r.ShownColumns), append(gained, defined...)
		if max(r.OnUnmet, r.OnMiss, r.OnMultiple) > op.Drop || slices.ContainsFunc(r.Steps, op.Step.MayReject) {
			l.Rejects.Origin = s.origin
		}
	}
	s = b.delay(s, until, rejoinReason)
	step := b.through(l, "look up", detail, s, append(needs, l.Rejects.Origin))
	for i, r := range l.References {
		gained = append(gained, tables[i].takes(step, r.Take)...)
		for _, take := range r.Take {
			if slices.Contains(needs, take.To) { // a later reference keys on it
				tables[i].step.needs[0] = append(slices.Clip(tables[i].step.needs[0]), take.From)
			}
		}
	}
	return b.extended(step, s, gained...), b.extended(step, s, rejectColumns(l.Rejects)...)
}

// Expand gives each row once for every match, in the order of the stream and then of the table.
func (b *Builder) Expand(s Stream, j *op.Join, table *Table, detail string) Stream {
	s = b.delay(s, table.feeds, rejoinReason)
	step := b.through(j, "join", detail, s, j.Needs())
	return b.multiplied(b.extended(step, s, table.takes(step, j.Take)...))
}

// Unmatched gives the rows of a table that none of a stream's matched, once that has passed.
func (b *Builder) Unmatched(table *Table, matched Stream) Stream {
	step := b.add(&op.Unmatched{}, "read table", "for the rows that matched nothing")
	step.Uses, step.uses = []*flow.Node{table.step.Node}, []use{{table.step, unchanged(table.columns)}}
	rest := Stream{feeds: b.startPhase(step, matched.feeds), origin: table.origin, sequence: table.sequence}
	if rest.sequence == byRank {
		rest.sequence = unordered
	}
	return b.output(step, rest, table.columns)
}

// Unmatched is how a table's rows that matched nothing stand beside the joined ones.
type Unmatched struct {
	Columns    []op.Rename  // from the table's
	Keys       link.Columns // that come from whichever side has a row. They are new, since a copy of a key shares its ID and must stay null.
	JoinedKeys []op.Rename
}

// Join is Expand for a join, whose rows have no order. With unmatched, the
// table's rows that matched nothing follow.
func (b *Builder) Join(s Stream, j *op.Join, table *Table, unmatched *Unmatched, detail string) Stream {
	out := b.Expand(s.Shuffled(), j, table, detail)
	if unmatched == nil {
		return out
	}
	rest := b.Unmatched(table, out)
	offers := b.offers[out.port]
	same := make([]op.Rename, len(offers))
	for i, c := range offers {
		same[i] = op.Rename{From: c.ID, To: c.ID}
	}
	all := b.union([]Stream{out, rest}, [][]op.Rename{slices.Concat(same, unmatched.JoinedKeys), unmatched.Columns}, slices.Concat(offers, unmatched.Keys.Vectors()), "the joined rows, then the unmatched ones")
	all.origin = s.origin
	return all
}
