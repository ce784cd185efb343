package copybook

import (
	"cmp"
	"slices"
	"strings"
)

// build puts entries into their groups, and gives each its place in the record.
func build(entries []*Item, dialect Dialect) (*Copybook, error) {
	c := &Copybook{named: map[string][]*Item{}}
	if problem := c.nest(entries); problem != nil {
		return nil, problem
	}
	for _, record := range c.Records {
		if problem := record.inherit(dialect, 0); problem != nil {
			return nil, problem
		}
		if problem := record.place(0); problem != nil {
			return nil, problem
		}
	}
	for _, item := range entries {
		var problem *Error
		if item.Level == renamesLevel {
			problem = c.rename(item)
		} else if item.clauses.counter.path != "" && item.Size > 0 {
			problem = c.findCounter(item)
		}
		if problem != nil {
			return nil, problem
		}
	}
	return c, nil
}

func (c *Copybook) nest(entries []*Item) *Error {
	var last *Item
	alone := false // a 77 has ended the record
	for _, item := range entries {
		switch {
		case item.Level == aloneLevel:
			alone = last != nil
			continue
		case item.Level == 1 && item.Occurs == nil:
			c.Records, alone = append(c.Records, item), false
		case alone, item.Level == renamesLevel && last == nil, last != nil && last.Level == renamesLevel && item.Level != renamesLevel:
			return item.wrong("Move the entries of levels 66 and 77 after the record's fields.", "%s belongs to no record", item)
		case last == nil || item.Level == 1: // a copybook may leave its 01 to the program
			item.Parent = &Item{Place: item.Place}
			c.Records = append(c.Records, item.Parent)
		case item.Level == renamesLevel:
			item.Parent = c.Records[len(c.Records)-1]
		default:
			for item.Parent = last; item.Parent.Level >= item.Level; {
				item.Parent = item.Parent.Parent
			}
		}
		if last = item; item.Name != "" {
			c.named[ColumnName(item.Name)] = append(c.named[ColumnName(item.Name)], item)
		}
		if problem := item.join(); problem != nil {
			return problem
		}
	}
	return nil
}

// join adds an item to its group.
func (i *Item) join() *Error {
	group, redefines := i.Parent, i.clauses.redefines
	switch {
	case group == nil:
		return nil
	case group.clauses.picture.text != "" && i.Level != renamesLevel:
		return i.wrong("Check the level numbers.", "%s lies inside %s, which has a picture", i, group)
	case redefines.text != "" && i.Level > 1:
		// It may name the area's first item, or a later definition of it.
		for _, earlier := range slices.Backward(group.Children) {
			if first := cmp.Or(earlier.Redefines, earlier); strings.EqualFold(first.Name, redefines.text) || strings.EqualFold(earlier.Name, redefines.text) {
				i.Redefines = first
			}
			if i.Redefines != nil || earlier.Redefines == nil {
				break
			}
		}
		if i.Redefines == nil {
			return redefines.wrong("Put the entry straight after the one that it redefines, at the same level.", "%.40s is not the item before %s", redefines.text, i)
		}
	}
	group.Children = append(group.Children, i)
	return nil
}

// fields returns the children that take up room, which those of level 66 do not.
func (i *Item) fields() []*Item {
	n := len(i.Children)
	for n > 0 && i.Children[n-1].Level == renamesLevel {
		n--
	}
	return i.Children[:n]
}

// inherit hands a group's USAGE, SIGN and SYNC down, and settles the elementary items.
func (i *Item) inherit(dialect Dialect, dimensions int) *Error {
	if i.Occurs != nil {
		if dimensions++; dimensions > MaxDimensions {
			return i.tooLarge("Describe the inner ones as PIC X.", "arrays nest at most %d deep", MaxDimensions)
		}
	}
	if len(i.fields()) == 0 {
		return i.settle(dialect)
	}
	for _, child := range i.fields() {
		own := &child.clauses
		own.usage, own.synchronized = cmp.Or(own.usage, i.clauses.usage), own.synchronized || i.clauses.synchronized
		if picture := own.picture.text; !own.signed && (picture == "" || picture[0] == 'S' || picture[0] == 's') {
			child.SignLeading, child.SignSeparate = i.SignLeading, i.SignSeparate
		}
		if problem := child.inherit(dialect, dimensions); problem != nil {
			return problem
		}
	}
	return nil
}

// boundary returns the multiple that SYNC makes of the offset of the item's first field, and the largest for any of its fields.
func (i *Item) boundary() (first, largest int) {
	switch {
	case len(i.fields()) > 0:
		for _, child := range slices.Backward(i.fields()) {
			var inner int
			first, inner = child.boundary()
			largest = max(largest, inner)
		}
		return first, largest
	case !i.clauses.synchronized || i.Size%2 != 0:
	case i.Usage == Float:
		return i.Size, i.Size
	case i.Usage == Binary || i.Usage == Native:
		return min(i.Size, 4), min(i.Size, 4)
	}
	return 1, 1
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// extent returns the bytes of all of the item's elements.
func (i *Item) extent() int {
	if i.Occurs == nil {
		return i.Size
	}
	return i.Size * i.Occurs.Max
}

// place sets offsets and the sizes of groups. Slack bytes go where IBM's compiler puts them: before the groups that an item starts, and at the end of an element.
func (i *Item) place(offset int) *Error {
	i.Offset = offset
	end := offset + i.Size
	if len(i.fields()) > 0 {
		end = offset
	}
	for _, child := range i.fields() {
		first, _ := child.boundary()
		at := roundUp(end, first)
		if child.Redefines != nil {
			at = child.Redefines.Offset
		}
		if problem := child.place(at); problem != nil {
			return problem
		}
		end = max(end, at+child.extent())
	}
	if i.Size = end - offset; i.Occurs != nil {
		_, largest := i.boundary()
		i.Size = roundUp(i.Size, largest)
	}
	if offset+i.extent() > MaxRecordBytes {
		return recordTooLarge(i.Place)
	}
	return nil
}

// Record returns the record that the item is part of.
func (i *Item) Record() (record *Item) {
	for record = range i.upward() {
		if record.Parent == nil {
			break
		}
	}
	return record
}

// resolve returns the item of from's record that a reference names; of several, the one in the nearest group.
func (c *Copybook) resolve(r reference, from *Item) (*Item, *Error) {
	found := c.Find(r.path)
	for group := range from.Parent.upward() {
		switch near := slices.DeleteFunc(slices.Clone(found), func(i *Item) bool { return !i.Within(group) }); {
		case len(near) == 1:
			return near[0], nil
		case len(near) > 1:
			return nil, r.wrong("Add its group, as in COUNT OF HEADER.", "the record has more than one %s", r.path)
		}
	}
	return nil, r.wrong("Name a field of the same record.", "the record has no %.80s", r.path)
}

func (c *Copybook) findCounter(array *Item) *Error {
	at := array.clauses.counter
	counter, problem := c.resolve(at, array)
	switch {
	case problem != nil:
		return problem
	case !counter.Type().IsExact() || counter.Scale != 0:
		return at.wrong("Name a field whose picture is a whole number.", "DEPENDING ON a field that is not a whole number, as %s is not, is not supported", counter)
	case counter.Level == renamesLevel || counter.Offset+counter.Size > array.Offset:
		return at.wrong("Name a field that comes before the array.", "%s cannot be found without knowing the size of %s", counter, array)
	case counter.Array() != nil && !array.Within(counter.Array()):
		return at.wrong("Name a field outside that array.", "%s has a value for each element of %s", counter, counter.Array())
	}
	array.Occurs.Counter = counter
	return nil
}

// rename makes an item of level 66 another view of the bytes that it names.
func (c *Copybook) rename(item *Item) *Error {
	from, problem := c.resolve(item.clauses.from, item)
	through := from
	if problem == nil && item.clauses.through.path != "" {
		through, problem = c.resolve(item.clauses.through, item)
	}
	switch {
	case item.clauses.from.path == "":
		return item.wrong("Add RENAMES, or change its level.", "%s renames nothing", item)
	case problem != nil:
		return problem
	case from.Array() != nil || through.Array() != nil || through.Offset < from.Offset || from.Size == 0 || through.Size == 0:
		return item.wrong("Name fields outside arrays, in their order.", "%s cannot rename these", item)
	}
	view := Item{Offset: from.Offset, Size: through.Offset + through.Size - from.Offset}
	if from == through {
		view = *from
	}
	view.Place, view.Name, view.Level, view.Parent, view.Children, view.Redefines = item.Place, item.Name, item.Level, item.Parent, nil, nil
	*item = view
	return nil
}
