package copybook

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/schema"
)

// Choice says which of a copybook's items become columns.
type Choice struct {
	Take      []*Item // definitions to read in place of the first of their area; also records, and items of level 66
	Omit      []*Item
	Whole     []*Item // groups that are one column each
	Normalize *Item   // the array whose elements are rows, as are those of the arrays around it
}

// Layout is a record as columns.
//
// Offsets are those of a record whose arrays are all at their longest. The columns of one part move together, and are absent
// together. Steps say, for each record, how far each part has moved.
type Layout struct {
	Columns []Column
	Fillers []Column
	Steps   []Step // empty if nothing moves
	Parts   int
	Arrays  []*Item // normalized, from the outermost
	Size    int     // of the longest record
}

// Column is a field, or one element's. That which numbers the elements of a normalized array has the array as its item.
type Column struct {
	schema.Field
	Item       *Item
	Subscripts []int // in the flattened arrays, from 1
	Offset     int
	Part       int
	Numbers    bool // it is the element's number
}

// Action is what a step does.
type Action uint8

// The actions.
const (
	Mark   Action = iota // the part is where the walk has come to
	Note                 // the counter Item is at Offset
	Repeat               // the array Item starts at Offset
	Keep                 // whatever the counts in Body, what follows does not move
)

// Step is one step of a walk through a record.
type Step struct {
	Action     Action
	Part       int
	Item       *Item
	Offset     int
	Body       []Step   // of an array: the steps of every element, with the offsets of the first
	Elements   [][]Step // or else those of each
	Normalized bool
}

// laying is a layout being made.
type laying struct {
	Layout
	taken, omitted, whole, normalized, counters, varying map[*Item]bool

	part    int // that which new columns join; -1 if they need a new one
	problem *Error
}

// within is where an item is met.
type within struct {
	shift      int
	subscripts []int
	optional   bool // an element that a record may lack
	silent     bool // it gives no columns
}

func setOf(items []*Item, withGroups bool) map[*Item]bool {
	set := map[*Item]bool{}
	for _, item := range items {
		for at := range item.upward() {
			if set[at] = true; !withGroups {
				break
			}
		}
	}
	return set
}

// Lay returns the columns of a choice. Its error is an *Error.
func (c *Copybook) Lay(choice Choice) (*Layout, error) {
	l := &laying{taken: setOf(append(slices.Clip(choice.Take), choice.Normalize), true), omitted: setOf(choice.Omit, false), whole: setOf(choice.Whole, false),
		normalized: setOf([]*Item{choice.Normalize}, true), counters: map[*Item]bool{}, varying: map[*Item]bool{}}
	l.Parts = 1
	records := slices.DeleteFunc(slices.Clone(c.Records), func(r *Item) bool { return !l.taken[r] })
	if len(records) == 0 && len(c.Records) > 1 {
		return nil, Place{}.wrong(`Name the one to use, as in layout = ["`+ColumnName(c.Records[0].Name)+`"].`, "the copybook has %d records of level 01", len(c.Records))
	} else if len(records) == 0 {
		records = c.Records
	}
	for _, record := range records {
		l.survey(record)
		if l.Size = max(l.Size, record.Size); len(records) > 1 {
			l.keep(&l.Steps, record, within{})
		} else {
			l.visit(&l.Steps, record, within{})
		}
	}
	if l.problem == nil && len(l.Columns) == 0 {
		l.problem = records[0].wrong("Name a field.", "%s gives no columns", records[0])
	}
	values := len(l.Columns)
	for _, array := range l.Arrays {
		if values *= array.Occurs.Max; values > MaxValues && l.problem == nil {
			l.problem = array.tooLarge("Leave some fields out with omit.", "with this array as rows, a record would give over %d values, the limit", MaxValues)
		}
	}
	if l.problem != nil {
		return nil, l.problem
	}
	nameColumns(l.Columns)
	return &l.Layout, nil
}

// survey finds the counters, and the items whose size depends on one.
func (l *laying) survey(item *Item) {
	if item.Occurs != nil && item.Occurs.Counter != nil {
		l.counters[item.Occurs.Counter], l.varying[item] = true, true
	}
	for _, child := range item.Children {
		if l.survey(child); l.varying[child] {
			l.varying[item] = true
		}
	}
}

func (l *laying) visit(steps *[]Step, item *Item, in within) {
	in.silent = in.silent || l.omitted[item]
	switch {
	case l.problem != nil:
	case item.Occurs == nil:
		l.element(steps, item, in)
	case l.varying[item] || l.normalized[item] && !in.silent:
		l.repeat(steps, item, in)
	case !in.silent:
		for n := 0; n < item.Occurs.Max && l.problem == nil; n++ {
			before := len(l.Columns) + len(l.Fillers)
			if l.element(steps, item, in.at(item, n)); len(l.Columns)+len(l.Fillers) == before {
				break
			}
		}
	}
}

func (w within) at(array *Item, n int) within {
	w.shift, w.subscripts = w.shift+n*array.Size, append(slices.Clip(w.subscripts), n+1)
	return w
}

func (l *laying) repeat(steps *[]Step, array *Item, in within) {
	step := Step{Action: Repeat, Item: array, Offset: array.Offset + in.shift, Normalized: l.normalized[array] && !in.silent}
	inner := in
	if step.Normalized {
		inner.optional, l.part = in.optional || array.Occurs.Min == 0, -1
		l.Arrays = append(l.Arrays, array)
		l.add(&step.Body, Column{Item: array, Numbers: true, Field: schema.Field{Type: schema.Of(schema.Int32)}}, inner)
		l.element(&step.Body, array, inner)
	}
	for n := 0; n < array.Occurs.Max && !step.Normalized && l.problem == nil; n++ {
		var element []Step
		before := len(l.Columns) + len(l.Fillers)
		inner, l.part = in.at(array, n), -1
		inner.optional = in.optional || n >= array.Occurs.Min
		if l.element(&element, array, inner); n == 0 && len(l.Columns)+len(l.Fillers) == before {
			step.Body = element
			break
		}
		step.Elements = append(step.Elements, element)
	}
	*steps, l.part = append(*steps, step), -1
}

func (l *laying) element(steps *[]Step, item *Item, in within) {
	if l.counters[item] {
		*steps = append(*steps, Step{Action: Note, Item: item, Offset: item.Offset + in.shift})
	}
	c := Column{Item: item, Field: schema.Field{Type: item.Type()}, Offset: item.Offset + in.shift}
	switch isField := len(item.fields()) == 0 || l.whole[item]; {
	case in.silent || !isField:
	case len(item.fields()) > 0 && slices.ContainsFunc(item.Children, func(child *Item) bool { return l.varying[child] }):
		l.problem = item.wrong("Read its fields instead.", "%s cannot be one column, as its size varies", item)
	case item.Name != "":
		l.add(steps, c, in)
		in.silent = true
	case item.Value != nil && len(l.Fillers) < MaxRecordBytes:
		l.Fillers = append(l.Fillers, c)
	}
	for fields := item.fields(); len(fields) > 0; {
		n := 1
		for n < len(fields) && fields[n].Redefines != nil {
			n++
		}
		l.area(steps, fields[:n], in)
		fields = fields[n:]
	}
	for _, view := range item.Children[len(item.fields()):] {
		if l.taken[view] && l.varying[item] {
			l.problem = view.wrong("Read the fields that it renames.", "RENAMES is not supported in a record whose size varies")
		} else if l.taken[view] {
			l.visit(steps, view, within{})
		}
	}
}

// area visits the definitions of the same bytes.
func (l *laying) area(steps *[]Step, definitions []*Item, in within) {
	if len(definitions) == 1 {
		l.visit(steps, definitions[0], in)
		return
	}
	var usual *Item
	if !slices.ContainsFunc(definitions, func(d *Item) bool { return l.taken[d] }) {
		usual = definitions[max(slices.IndexFunc(definitions, func(d *Item) bool { return d.Name != "" || len(d.Children) > 0 }), 0)]
	}
	for _, d := range definitions {
		if d == usual || l.taken[d] {
			l.keep(steps, d, in)
		} else {
			l.noteCounters(steps, d, in)
		}
	}
}

// keep visits an item whose area has one size, whatever its counts.
func (l *laying) keep(steps *[]Step, item *Item, in within) {
	if !l.varying[item] {
		l.visit(steps, item, in)
		return
	}
	step := Step{Action: Keep}
	l.visit(&step.Body, item, in)
	*steps, l.part = append(*steps, step), -1
}

// noteCounters finds those in a definition that is not read.
func (l *laying) noteCounters(steps *[]Step, item *Item, in within) {
	if l.counters[item] {
		*steps = append(*steps, Step{Action: Note, Item: item, Offset: item.Offset + in.shift})
	}
	for _, child := range item.fields() {
		l.noteCounters(steps, child, in)
	}
}

func (l *laying) add(steps *[]Step, c Column, in within) {
	if len(l.Columns) == MaxColumns {
		l.problem = cmp.Or(c.Item.Array(), c.Item).tooLarge("Turn the array into rows with normalize, or leave it out with omit.", "this makes more than %d columns, the limit", MaxColumns)
		return
	}
	if l.part < 0 {
		l.part, l.Parts = l.Parts, l.Parts+1
		*steps = append(*steps, Step{Action: Mark, Part: l.part})
	}
	c.Part, c.Subscripts, c.Type.Nullable = l.part, in.subscripts, in.optional
	l.Columns = append(l.Columns, c)
}
