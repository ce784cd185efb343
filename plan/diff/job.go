package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// jobComparison finds the changes between two plans of a job.
type jobComparison struct {
	before, after *plan.Plan
	changes       []Change
}

func compareJobs(before, after *plan.Plan) []Change {
	c := &jobComparison{before: before, after: after, changes: compareHeaders(&before.Header, &after.Header)}
	paired(before.Stages, after.Stages, (*stage.Stage).Address, func(was, is **stage.Stage) {
		switch {
		case is == nil:
			c.removed(*was)
		case was == nil:
			c.added(*is)
		case (*was).Kind != (*is).Kind:
			c.add(*is, Change{Class: ChangesRows, What: "its kind", Words: byWord((*was).Kind, (*is).Kind)}, lineage.Rows)
			c.compareLinks(*was, *is)
		default:
			c.compareInputs(*was, *is)
			c.compareSettings(*was, *is)
			c.compareLinks(*was, *is)
			c.compareRejects(*was, *is)
		}
	})
	return c.changes
}

// add notes a change that touches some columns of a stage's outputs.
func (c *jobComparison) add(s *stage.Stage, change Change, columns ...string) {
	change.Where, change.At = s.Address(), cmp.Or(change.At, s.Head)
	for _, l := range lineage.LinksOf(s) {
		for _, name := range columns {
			if change.Class >= ChangesRows && (name == lineage.Rows || l.Columns.Has(name) && !l.Rejects) {
				change.touches = append(change.touches, lineage.Column{Link: l.Address, Name: name})
			}
		}
	}
	c.changes = append(c.changes, change)
}

func (c *jobComparison) removed(s *stage.Stage) {
	change := Change{Class: ChangesRows, What: "the " + s.Kind + " is removed", At: c.after.Definition.Head, Weakens: s.Kind == "assert"}
	if place, writes := plan.PlaceOf(s, ""); writes && s.Role == "target" {
		change.Class, change.What = Breaking, "it is removed, and no longer writes "+place.Shown
	}
	c.add(s, change)
}

// added counts a stage as additive unless it can fail the job, or its rows reach a stage that was there before.
func (c *jobComparison) added(s *stage.Stage) {
	change := Change{Class: Additive, What: "a new " + s.Kind}
	var inputs []string
	for _, in := range s.Inputs {
		inputs = append(inputs, in.From.Address)
	}
	if inputs != nil {
		change.What += " reads " + strings.Join(inputs, ", ")
	}
	if place, writes := plan.PlaceOf(s, ""); writes && s.Role == "target" {
		change.What += ", and writes " + place.Shown
	}
	if c.feedsEarlier(s) || s.Kind == "assert" {
		change.Class = ChangesRows
	}
	c.add(s, change)
	for _, in := range s.Inputs {
		if was, is := arrangement(in, false), arrangement(in, true); was+is != "" {
			c.add(s, Change{Class: Performance, What: "a new shuffle or sort of " + in.From.Address, Words: byWord("", strings.TrimSpace(was+" "+is))})
		}
	}
}

func (c *jobComparison) feedsEarlier(s *stage.Stage) bool {
	reached := slices.Clone(s.Outputs)
	for _, later := range c.after.Stages {
		if !slices.ContainsFunc(later.Inputs, func(in *link.Input) bool { return slices.Contains(reached, in.From) }) {
			continue
		} else if slices.ContainsFunc(c.before.Stages, func(earlier *stage.Stage) bool { return earlier.Address() == later.Address() }) {
			return true
		}
		reached = append(reached, later.Outputs...)
	}
	return false
}

// arrangement returns the partitioner or the sort that an input has of its own, whoever chose it.
func arrangement(in *link.Input, sort bool) string {
	switch {
	case sort && in.Sorted != link.Kept:
		return in.Sort.String()
	case !sort && in.Partitioned != link.Kept:
		return in.Partitioning.String()
	}
	return ""
}

func (c *jobComparison) compareInputs(was, is *stage.Stage) {
	read := func(s *stage.Stage) (addresses []string) {
		for _, in := range s.Inputs {
			addresses = append(addresses, in.From.Address)
		}
		return addresses
	}
	if !slices.Equal(read(was), read(is)) {
		c.add(is, Change{Class: ChangesRows, What: "it reads", Words: byWord(strings.Join(read(was), ", "), strings.Join(read(is), ", "))}, lineage.Rows)
	}
	for i := range min(len(was.Inputs), len(is.Inputs)) {
		a, b := was.Inputs[i], is.Inputs[i]
		if before, after := arrangement(a, false), arrangement(b, false); before != after && a.Partitioning.String() != b.Partitioning.String() {
			change := Change{Class: Performance, What: lo.Ternary(before == "", "a new", "the") + " shuffle of " + b.From.Address, Words: byWord(before, after)}
			if slices.ContainsFunc(c.after.Stages, func(s *stage.Stage) bool { return s.SeesPartitions }) {
				change.Class = ChangesRows
			}
			c.add(is, change, lineage.Rows)
		}
		// An order settles ties, and is that of the file.
		if before, after := arrangement(a, true), arrangement(b, true); before != after && a.Sort.String() != b.Sort.String() {
			c.add(is, Change{Class: ChangesRows, What: lo.Ternary(before == "", "a new", "the") + " sort of " + b.From.Address, Words: byWord(before, after)}, lineage.Rows)
		}
	}
}

// derived is the settings whose effects are compared in their place.
var derived = []string{"input", "inputs", "master", "before", "after", "first", "second", "dimension", "partition", "sort", "select", "take"}

func (c *jobComparison) compareSettings(was, is *stage.Stage) {
	ignored := derived
	if is.Table != nil { // before and after are SQL there
		ignored = []string{"input", "partition", "sort", "select"}
	} else if is.Kind == "sort" {
		ignored = append(slices.Clip(ignored), "keys")
	}
	for _, change := range compareSettings(was.Settings(), is.Settings(), ignored...) {
		w, column := change.setting(), lineage.Rows
		if isColumn(w) {
			if column = w.Name; within(w, "column ") {
				column = strings.Trim(strings.TrimPrefix(w.Within[len(w.Within)-1], "column "), `"`)
			}
		}
		switch {
		case column == lineage.Rows && w.Name == "max_rejects": // it decides only whether the job fails
			c.add(is, change.Change)
			continue
		case column != lineage.Rows && change.was == nil && !hasColumn(was, column):
			change.Class = Additive
		case column != lineage.Rows && !hasColumn(is, column) && change.is != nil:
			column = lineage.Rows // it serves another expression
		case is.Role == "target" && w.Within == nil && !slices.Contains([]string{"on_reject", "max_rejects", "on_miss", "where", "before", "after"}, w.Name) && change.Class == ChangesRows:
			change.Class = Breaking // whatever reads it finds it elsewhere, or in another form
		case is.Kind == "assert":
			change.Weakens = change.is == nil
		}
		c.add(is, change.Change, c.withMadeFrom(is, column)...)
	}
}

// withMadeFrom returns a column, and any of the same stage whose expression names it.
func (c *jobComparison) withMadeFrom(s *stage.Stage, column string) []string {
	columns := []string{column}
	for _, w := range s.Settings() {
		if column == lineage.Rows || !slices.ContainsFunc(word().FindAllString(w.Text, -1), func(used string) bool { return slices.Contains(columns, used) }) || w.Name == column {
			continue
		}
		if len(w.Within) > 0 && w.Within[len(w.Within)-1] == "columns" {
			columns = append(columns, w.Name)
		} else if w.Name == "where" || w.Name == "value" {
			return []string{lineage.Rows}
		}
	}
	return columns
}

func hasColumn(s *stage.Stage, name string) bool {
	return slices.ContainsFunc(lineage.LinksOf(s), func(l *link.Link) bool { return l.Columns.Has(name) })
}

// compareLinks tells of a column where it enters the job, where it leaves, and at the first stage that changes it.
func (c *jobComparison) compareLinks(was, is *stage.Stage) {
	paired(lineage.LinksOf(was), lineage.LinksOf(is), func(l *link.Link) string { return l.Address }, func(a, b **link.Link) {
		if a == nil || b == nil || (*b).Rejects {
			return
		}
		before, after, of := (*a).Columns, (*b).Columns, ""
		if (*b).Address != is.Address() {
			of = " of " + (*b).Address
		}
		paired(before, after, func(c link.Column) string { return c.Name }, func(x, y *link.Column) {
			name := cmp.Or(x, y).Name
			if change, differs := compareColumn(x, y, is); differs && (is.Role == "target" || typeOn(was, name) == typeOn(is, name) && (x != nil && y != nil || !c.told(is, name))) {
				change.What = fmt.Sprintf("the column %s%s%s", name, of, change.What)
				c.add(is, change, name)
			}
		})
		if x, y := shared(before, after), shared(after, before); x != y && is.Role == "target" && is.Table == nil {
			c.add(is, Change{Class: Breaking, What: "the order of the columns", Words: byWord(x, y)})
		}
	})
}

// told reports whether a column's coming or going has been told of already, by its expression.
func (c *jobComparison) told(s *stage.Stage, name string) bool {
	return slices.ContainsFunc(c.changes, func(other Change) bool {
		return other.Where == s.Address() && strings.Contains(other.What, "the column "+name+" is ")
	})
}

// typeOn describes a column as a stage's inputs have it.
func typeOn(s *stage.Stage, name string) (types string) {
	for _, in := range s.Inputs {
		if c, found := in.Columns.Find(name); found {
			types += c.Type.String()
		}
	}
	return types
}

func shared(own, other link.Columns) string {
	return slices.DeleteFunc(slices.Clone(own), func(c link.Column) bool { return !other.Has(c.Name) }).String()
}

func compareColumn(was, is *link.Column, s *stage.Stage) (change Change, differs bool) {
	written := s.Role == "target"
	switch {
	case was == nil:
		change = Change{Class: Additive, What: " is new", Words: byWord("", is.Type.String())}
		if s.Table != nil || s.File != nil && (s.File.Mode == stage.Append || s.File.Mode == stage.Replace) {
			change.Class, change.What = Breaking, " is new, and what has been written so far lacks it"
		}
	case is == nil:
		if change = (Change{Class: ChangesRows, What: " is gone", Words: byWord(was.Type.String(), "")}); written {
			change.Class = Breaking
		}
	case was.Type != is.Type:
		_, related := schema.Common(was.Type, is.Type)
		if change = (Change{Class: ChangesRows, Words: byWord(was.Type.String(), is.Type.String())}); written && (!related || !was.Type.Holds(is.Type) || is.Type.Nullable && !was.Type.Nullable) {
			change.Class = Breaking
		}
	default:
		return change, false
	}
	return change, true
}

func (c *jobComparison) compareRejects(was, is *stage.Stage) {
	paired(was.AllRejects, is.AllRejects, func(r *stage.Rejects) string { return r.Link.Address }, func(a, b **stage.Rejects) {
		if a == nil || b == nil {
			return
		}
		switch was, is, s := *a, *b, is; {
		case was.Read && !is.Read:
			fate := lo.Ternary(is.Dropped, "are dropped", "fail the job")
			c.add(s, Change{Class: ChangesRows, What: "nothing reads " + is.Link.Address + " any more, so they " + fate, Weakens: is.Dropped})
		case !was.Read && !was.Dropped && is.Read:
			c.add(s, Change{Class: ChangesRows, What: "a bad row no longer fails the job, but leaves by " + is.Link.Address, Weakens: true})
		case !was.Possible && is.Possible:
			c.add(s, Change{Class: ChangesRows, What: "it can now reject rows"})
		}
	})
}
