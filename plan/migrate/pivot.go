package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// pivoted is a column that a pivot makes, and those that it is made of.
type pivoted struct {
	name string
	from []string
}

// pivot translates Pivot Enterprise, from its list of columns or else from its OSH.
func (f *flow) pivot() {
	var made []pivoted
	var groups []string
	vertical, size, index := f.get("pivot_type") == "verticalpivot", f.get("array_size"), ""
	f.heed("pivotIndex", "PivotCustomInputOSH")
	for _, item := range f.all("pivot") {
		if item.Inner.On("isPivotIndex") {
			index = item.Value
		} else if !vertical {
			made = append(made, pivoted{item.Value, strings.Split(item.Inner.Get("derivation"), ",")})
		}
	}
	_, options := osh(f.get(lo.Ternary(vertical, "VerticalPivotCustomOSH", "PivotCustomOSH"), "PivotCustomOSH", "VerticalPivotCustomOSH"))
	if made != nil {
		options = nil
	}
	for _, o := range options {
		switch last := len(made) - 1; {
		case o.name == "derive":
			made = append(made, pivoted{name: o.arg()})
		case o.name == "from" && last >= 0:
			made[last].from = append(made[last].from, strings.Split(strings.Join(o.args, ","), ",")...)
		case o.name == "index":
			index = o.arg()
		case o.name == "group":
			groups = append(groups, o.args...)
		case o.name == "arraysize":
			size = o.arg()
		case o.name == "vertical":
			vertical = true
		case o.name != "horizontal" && o.name != "type":
			made = nil
		}
	}
	switch {
	case made == nil || len(f.outputs) != 1:
		f.gap("its columns are stated in a way that is not known", f.original())
	case vertical:
		f.pivotRows(made, groups, size)
	default:
		f.pivotColumns(made, index)
	}
}

func (f *flow) pivotColumns(made []pivoted, index string) {
	rows, arrange := f.rowWise()
	result, b, longest := rows.from("", nil), arrange(f.over("unpivot", rows)), 0
	for _, p := range made {
		longest = max(longest, len(p.from))
	}
	for _, p := range made {
		own, from := column{name: identifier(p.name), optional: true}, f.resolve(rows, p.from)
		for _, name := range from {
			own.Type, _ = schema.Common(own.Type, rows.get(name).kind())
		}
		own.Nullable = own.Nullable || len(from) < longest
		result.columns = append(slices.DeleteFunc(result.columns, func(c column) bool { return slices.Contains(from, c.name) }), own)
		b.add("column", own.name).names("from", from)
	}
	if index != "" {
		b.text("index_column", temporary+"index")
		f.assume("A pivot's index counts from 0")
		result.columns = append(result.columns, column{name: temporary + "index", Type: schema.Of(schema.Int64)})
	}
	f.handOn(result.following(result.passing()), func(rows stream, c datastage.Column) value {
		if c.Name == index {
			return call("-", rows.get(temporary+"index"), whole(1))
		}
		return rows.byMapping(c)
	})
}

func (f *flow) pivotRows(made []pivoted, groups []string, size string) {
	keys := f.resolve(f.inputs[0], groups)
	sets, _ := strconv.Atoi(size)
	if keys == nil || sets < 1 || sets > 1000 {
		f.gap("it has no group, or no size", f.original())
		return
	}
	rows, result, from := f.keyed(keys)[0], stream{sequenced: true, order: ascending(keys)}, map[string]string{}
	var spread []string
	for _, key := range keys {
		result.columns = append(result.columns, rows.columns[rows.index(key)])
	}
	for _, p := range made {
		for _, name := range f.resolve(rows, p.from) {
			addOnce(&spread, name)
		}
	}
	for set := range sets {
		for _, name := range spread {
			own := missable([]column{rows.columns[rows.index(name)]})[0]
			own.name = name + "_" + strconv.Itoa(set+1)
			result.columns, from[strings.TrimSuffix(name+"_"+strconv.Itoa(set), "_0")] = append(result.columns, own), own.name
		}
	}
	f.over("pivot", rows).set("partition", hashOf(keys)).set("sort", spellOrder(rows.grouped(result.order))).names("keys", keys).names("columns", spread).set("size", size)
	f.saveRejects(f.address()+".rejects", "DataStage gave a group that is too long further rows")
	f.handOn(result, func(rows stream, c datastage.Column) value { return rows.get(cmp.Or(from[identifier(c.Name)], c.Name)) })
}
