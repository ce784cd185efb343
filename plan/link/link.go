// Package link derives what is known of the rows on each link: columns,
// partitioning and order. It checks what the author stated against what a stage
// needs, and fills in what was left out. Its findings hold at any partition count.
package link

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Partitioning is how a link's rows are shared among partitions.
type Partitioning struct {
	Method lang.Method // empty if in no particular way, as when a file is read
	Keys   Columns
	Stage  string // that set it
}

// Equal reports whether two partitionings put each row in the same place.
func (p Partitioning) Equal(other Partitioning) bool {
	return p.Method == other.Method && slices.Equal(p.Keys.IDs(), other.Keys.IDs())
}

// Gathers reports whether rows that are equal in some columns are sure to share a partition.
func (p Partitioning) Gathers(columns Columns) bool {
	return p.Method == lang.Single || p.Method == lang.Entire || p.Method.Keyed() && keys.Subset(p.Keys.IDs(), columns.IDs())
}

func (p Partitioning) String() string {
	switch {
	case p.Method == "":
		return "any"
	case p.Method.Keyed():
		return string(p.Method) + `("` + strings.Join(p.Keys.Names(), `", "`) + `")`
	}
	return string(p.Method)
}

// Key is one key of an order.
type Key struct {
	Name string
	keys.Order
}

var collations = []string{keys.Bytes: "", keys.Caseless: "caseless", keys.EBCDIC: "ebcdic"}

// CollationName returns what the key's collation is written as, which is nothing for bytes.
func (k Key) CollationName() string { return collations[k.Collation] }

// Order is how the rows of each partition are sorted.
type Order []Key

// Ascending returns the plain order of some columns.
func Ascending(columns Columns) Order {
	order := make(Order, len(columns))
	for i, c := range columns {
		order[i] = Key{c.Name, keys.Order{Column: c.ID}}
	}
	return order
}

// Keys returns the order as the engine knows it.
func (o Order) Keys() []keys.Order {
	order := make([]keys.Order, len(o))
	for i, key := range o {
		order[i] = key.Order
	}
	return order
}

// Leads reports whether rows that are equal in some columns are adjacent in this order.
func (o Order) Leads(columns Columns) bool { return keys.Leads(o.Keys(), columns.IDs()) }

// String returns the order as it is written.
func (o Order) String() string {
	written := make([]string, len(o))
	for i, key := range o {
		written[i] = `"` + key.Name + `"`
		if key.Collation != keys.Bytes {
			written[i] = collations[key.Collation] + "(" + written[i] + ")"
		}
		if key.Descending {
			written[i] = "desc(" + written[i] + ")"
		}
		if key.NullsLast {
			written[i] = "nulls_last(" + written[i] + ")"
		}
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// Shape is what is known of some rows.
type Shape struct {
	Columns      Columns
	Partitioning Partitioning
	Sort         Order
	SortedBy     string // the stage that set Sort
	Claimed      bool   // Sort is that of a whole file, whose readers keep it through any partitioner
	Undone       Order  // a sort that the partitioner which the author stated then undid
	Sequenced    bool   // the rows have an order for ties to fall to; a join's or an aggregator's have none
	Broken       bool   // a mistake upstream leaves all this in doubt, so nothing more is reported of it
}

// Link is an output of a stage.
type Link struct {
	Shape
	Address    string
	FromSorter bool // it leaves a stage whose one job is to sort
	Optional   bool // it is no mistake if nothing reads it
	Rejects    bool // it carries refused rows
	Read       bool // something reads it
}

// Column returns the column of a name, which is not Sound if there is none.
func (s *Shape) Column(name lang.Label, diags *diag.List) Column {
	c, found := s.Columns.Find(name.Name)
	if !found && (!s.Broken || name.Name == diag.Cursor) {
		d := diags.Error(diag.UnknownColumn, name.At, "there is no column %q here", name.Name).SuggestAmong(name.Name, s.Columns.options())
		if strings.EqualFold(name.Name, "null") {
			d.WithFix("Null is written nil.")
		}
	}
	c.Name = name.Name
	return c
}

// Named is Column for a setting, which may be absent or wrong.
func (s *Shape) Named(name *lang.Text, diags *diag.List) Column {
	if !name.OK() {
		return Column{}
	}
	return s.Column(lang.Label{Name: name.Value, At: name.At}, diags)
}

// Resolve is Column for several names; it reports whether all are sound.
func (s *Shape) Resolve(names []lang.Label, diags *diag.List) (columns Columns, sound bool) {
	sound = true
	for _, name := range names {
		c := s.Column(name, diags)
		columns, sound = append(columns, c), sound && c.Sound()
	}
	return columns, sound
}

// ResolveOrder is Resolve for sort keys.
func (s *Shape) ResolveOrder(written []lang.SortKey, diags *diag.List) (order Order, sound bool) {
	sound = true
	for _, key := range written {
		c := s.Column(key.Label, diags)
		if key.Collation != "" && c.Sound() && !c.Type.IsString() {
			diags.Error(diag.TypeMismatch, key.At, "%s orders strings, but %s is %s", key.Collation, c.Name, c.Type).WithFix("Write the column without it.")
			c.Type = schema.Type{}
		}
		collation := keys.Collation(slices.Index(collations, key.Collation))
		order = append(order, Key{key.Name, keys.Order{Column: c.ID, Descending: key.Descending, NullsLast: key.NullsLast, Collation: collation}})
		sound = sound && c.Sound()
	}
	return order, sound
}

// With returns the shape with other columns.
func (s Shape) With(columns Columns) Shape {
	s.Columns = columns
	return s
}

// Unsorted returns the shape of rows that have lost their order altogether.
func (s Shape) Unsorted() Shape {
	s.Sort, s.SortedBy, s.Claimed, s.Undone, s.Sequenced = nil, "", false, nil, false
	return s
}
