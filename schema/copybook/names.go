package copybook

import "strconv"

// nameColumns names each after its field. Those that would share a name take those of their groups too, and at last a number.
func nameColumns(columns []Column) {
	groups := make([]*Item, len(columns)) // the next that could tell each apart
	for i := range columns {
		c := &columns[i]
		if c.Name, groups[i] = ColumnName(c.Item.String()), c.Item.Parent; c.Numbers {
			c.Name += "_index"
		}
		for _, n := range c.Subscripts {
			c.Name += "_" + strconv.Itoa(n)
		}
	}
	for qualified := true; qualified; {
		qualified = false
		for _, sharers := range sharingNames(columns) {
			for _, i := range sharers {
				// A group that they are all in tells none apart.
				if group := groups[i]; group != nil && !allWithin(columns, sharers, group) {
					if groups[i], qualified = group.Parent, true; group.Name != "" {
						columns[i].Name = ColumnName(group.Name) + "_" + columns[i].Name
					}
				}
			}
		}
	}
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	for _, sharers := range sharingNames(columns) {
		name, n := columns[sharers[0]].Name, 1
		for _, i := range sharers[1:] {
			for taken[columns[i].Name] {
				n++
				columns[i].Name = name + "_" + strconv.Itoa(n)
			}
			taken[columns[i].Name] = true
		}
	}
}

// allWithin relies on the columns being in the copybook's order.
func allWithin(columns []Column, some []int, group *Item) bool {
	return columns[some[0]].Item.Within(group) && columns[some[len(some)-1]].Item.Within(group)
}

// sharingNames returns each set of columns that have one name.
func sharingNames(columns []Column) (sets [][]int) {
	byName := map[string][]int{}
	for i, c := range columns {
		byName[c.Name] = append(byName[c.Name], i)
	}
	for i, c := range columns {
		if set := byName[c.Name]; len(set) > 1 && set[0] == i {
			sets = append(sets, set)
		}
	}
	return sets
}
