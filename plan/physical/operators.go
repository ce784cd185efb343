package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// rejectColumns returns the columns that a reject gains.
func rejectColumns(policy reject.Policy) []vector.Column {
	text := schema.Of(schema.String)
	return []vector.Column{{ID: policy.Stage, Type: text}, {ID: policy.Reason, Type: text}, {ID: policy.Detail, Type: text}}
}

// Read starts a stream from files or a database. raw is the columns of a reject, before those of the policy.
func (b *Builder) Read(reader flow.Operator, source *tabular.Source, raw link.Columns, detail string) (rows, rejects Stream) {
	step := b.add(reader, "read", detail)
	return b.sourced(step, Stream{feeds: b.startPhase(step, nil)}, source, raw)
}

// sourced gives a source's step its outputs.
func (b *Builder) sourced(step *Step, s Stream, source *tabular.Source, raw link.Columns) (rows, rejects Stream) {
	origin := b.hidden()
	s.origin, source.Rejects.Origin = origin.ID, origin.ID
	columns := append([]vector.Column{origin}, source.Places()...)
	for _, f := range source.Fields {
		columns = append(columns, vector.Column{ID: f.ID, Type: f.Type})
	}
	return b.output(step, s, columns), b.output(step, s, slices.Concat(raw.Vectors(), rejectColumns(source.Rejects), columns[:1]))
}

// Write ends a stream in a file.
func (b *Builder) Write(s Stream, writer flow.Operator, fields []tabular.Field, detail string) *flow.Node {
	var needs []vector.ID
	for _, f := range fields {
		needs = append(needs, f.ID)
	}
	step := b.add(writer, "write", detail)
	b.read(step, s, needs, nil)
	return step.Node
}

// Transform adds a row-wise step. It returns a stream for each route, and the rejects.
func (b *Builder) Transform(s Stream, t *op.Transform, action, detail string) (routes []Stream, rejects Stream) {
	t.Steps = b.pinned(s, t.Steps)
	needs, defined := op.StepColumns(t.Steps)
	for _, c := range t.Carried {
		defined = append(defined, vector.Column{ID: c.Previous, Type: c.Type})
	}
	if loop := t.Loop; loop != nil {
		loop.Steps, loop.Row = b.pinned(s, loop.Steps), slices.Concat(b.offers[s.port], defined)
		turnNeeds, turnDefined := op.StepColumns(loop.Steps)
		needs, defined = append(needs, turnNeeds...), append(append(defined, turnDefined...), vector.Column{ID: loop.Counter, Type: schema.Of(schema.Int64)})
		for _, v := range loop.Variables {
			needs, defined = append(needs, v.Initial), append(defined, vector.Column{ID: v.Previous, Type: v.Type})
		}
	}
	if t.Loop != nil || slices.ContainsFunc(t.Steps, op.Step.MayReject) {
		t.Rejects.Origin = s.origin
	}
	step := b.through(t, action, detail, s, slices.Concat(needs, t.Groups, t.Routes, []vector.ID{t.Status, t.Rejects.Origin}))
	for range t.Routes {
		routes = append(routes, b.extended(step, s, defined...))
	}
	rejects = b.extended(step, s, rejectColumns(t.Rejects)...)
	for i := range routes {
		if t.Loop != nil {
			routes[i] = b.multiplied(routes[i])
		}
	}
	return routes, rejects
}

// multiplied keeps the order of a stream in which several rows may share a rank, as when one has become several.
func (b *Builder) multiplied(s Stream) Stream {
	if s.sequence != byRank {
		return s
	}
	s, position := b.label(s, op.Position, nil)
	s.rank = append(slices.Clip(s.rank), position)
	return s
}

// Define adds columns for the planner's own use. A fault in one fails the job. With no detail, the score leaves it out.
func (b *Builder) Define(s Stream, steps []op.Step, detail string) Stream {
	if len(steps) == 0 {
		return s
	}
	action := "compute"
	if detail == "" {
		action = ""
	}
	routes, _ := b.Transform(s, &op.Transform{Steps: steps, Routes: []vector.ID{0}, Rejects: reject.Policy{Fail: true}}, action, detail)
	return routes[0]
}

// Aggregate totals a stream. An Adjacent one must be Grouped.
func (b *Builder) Aggregate(s Stream, a *op.Aggregate, groups link.Columns, detail string) Stream {
	if a.Grouping == op.Anywhere && len(groups) > 0 && s.HasWhole(groups) {
		a.Grouping = op.InUnit
	} else if a.Grouping == op.Anywhere && b.Spread != nil {
		s = b.subtotal(s, a, groups, detail)
	}
	offers := groups.Vectors()
	for _, m := range a.Measures {
		offers = append(offers, m.Result)
	}
	step := b.add(a, "aggregate", detail)
	b.read(step, s, a.Needs(), nil)
	out := Stream{feeds: s.feeds, sequence: unordered, exchanged: s.exchanged, limit: s.limit}
	switch a.Grouping {
	case op.Anywhere:
		step.Holds, step.Gives = true, "merge the workers' totals, exchanged by hash"
		step.Reason = "each worker totals its own rows first, so only totals move"
		out.feeds, out.exchanged = b.startPhase(step, s.feeds), link.Partitioning{}
		if len(groups) == 0 {
			out.sequence, step.Single, step.Gives = asTheyCome, true, "merge the workers' totals"
		}
	case op.Adjacent:
		n, _ := keys.LeadingKeys(s.sorted, a.Keys)
		out.sorted, out.rank, out.sort, out.sequence = s.sorted[:n], s.sorted[:n], s.sort, s.sequence
	}
	return b.output(step, out, offers)
}

// Union gives the rows of one stream after those of another. columns[i] is input i's columns, in the order of out; one with no ID is null.
func (b *Builder) Union(inputs []Stream, columns []link.Columns, out link.Columns) Stream {
	origin := b.hidden()
	renames := make([][]op.Rename, len(inputs))
	for i, s := range inputs {
		var present link.Columns
		for j, c := range columns[i] {
			if c.ID != 0 {
				renames[i], present = append(renames[i], op.Rename{From: c.ID, To: out[j].ID}), append(present, c)
			}
		}
		if s.origin != 0 {
			renames[i] = append(renames[i], op.Rename{From: s.origin, To: origin.ID})
		}
		if s.sequence == byRank || s.sequence == unordered {
			inputs[i] = b.sortAll(s, nil, present, "a funnel's rows come the same way at any partition count")
		}
		if s.sequence == unordered { // that was for show; ties still fall to the values
			inputs[i].sequence = repeatable
		}
	}
	s := b.union(inputs, renames, append(out.Vectors(), origin), "one input after another")
	s.origin = origin.ID
	return s
}

func (b *Builder) union(inputs []Stream, renames [][]op.Rename, offers []vector.Column, detail string) Stream {
	var out Stream
	for i, s := range inputs {
		inputs[i] = b.delay(s, out.feeds, "an earlier input of the funnel comes from the same phase, and goes first")
		out.feeds, out.sequence = append(out.feeds, inputs[i].feeds...), max(out.sequence, s.sequence)
	}
	step := b.add(&op.Union{Inputs: renames}, "funnel", detail)
	for i, s := range inputs {
		b.read(step, s, nil, carriesOf(renames[i]))
	}
	return b.output(step, out, offers)
}

func carriesOf(renames []op.Rename) []carry {
	carries := make([]carry, len(renames))
	for i, r := range renames {
		carries[i] = carry{r.From, r.To}
	}
	return carries
}
