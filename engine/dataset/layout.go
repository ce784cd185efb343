package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Kind is a kind of set, named as its stages are.
type Kind string

// The kinds.
const (
	Data   Kind = "dataset"
	Files  Kind = "file_set"
	Lookup Kind = "lookup_file_set"
)

// Noun returns what messages call it.
func (k Kind) Noun() string {
	if k == Data {
		return "data set"
	}
	return strings.ReplaceAll(string(k), "_", " ")
}

// Layout is what a plan knows of a set.
type Layout struct {
	Kind         Kind          `json:"kind"`
	Columns      []Column      `json:"columns"`
	Partitioning Partitioning  `json:"partitioning,omitzero"`
	Order        Order         `json:"order,omitempty"` // of all the rows together
	Lookup       *LookupLayout `json:"lookup,omitempty"`
}

// Column is a column of a set.
type Column struct {
	Name      string `json:"name"`
	Kind      string `json:"type"`
	Precision int    `json:"precision,omitempty"`
	Scale     int    `json:"scale,omitempty"`
	Length    int    `json:"length,omitempty"`
	Nullable  bool   `json:"nullable,omitempty"`
}

// ColumnsOf returns some fields as a set's columns.
func ColumnsOf(fields []schema.Field) (columns []Column) {
	for _, f := range fields {
		t := f.Type
		columns = append(columns, Column{f.Name, t.Kind.String(), t.Precision, t.Scale, t.Length, t.Nullable})
	}
	return columns
}

// Type returns the column's type, of the kind Null if it has none that this version knows.
func (c Column) Type() schema.Type {
	t := schema.Type{Precision: c.Precision, Scale: c.Scale, Length: c.Length, Nullable: c.Nullable}
	for _, kind := range schema.Kinds() {
		if kind.String() == c.Kind {
			t.Kind = kind
		}
	}
	sound := t.Precision == 0 && t.Scale == 0
	if t.Kind == schema.Decimal {
		sound = t.Scale >= 0 && t.Required() == schema.DecimalOf(t.Precision, t.Scale)
	}
	if !sound || t.Length < 0 || t.Length > schema.MaxLength {
		return schema.Type{}
	}
	return t
}

func (c Column) String() string { return c.Name + " " + c.Type().String() }

// Fields returns the columns' names and types.
func (l *Layout) Fields() (fields []schema.Field) {
	for _, c := range l.Columns {
		fields = append(fields, schema.Field{Name: c.Name, Type: c.Type()})
	}
	return fields
}

func (l *Layout) place(name string) int {
	return slices.IndexFunc(l.Columns, func(c Column) bool { return c.Name == name })
}

// Partitioning is the partitioner that the rows had. The zero one is none in particular.
type Partitioning struct {
	Method string   `json:"method"`
	Keys   []string `json:"keys,omitempty"`
}

// Equal reports whether two partitionings are one.
func (p Partitioning) Equal(other Partitioning) bool {
	return p.Method == other.Method && slices.Equal(p.Keys, other.Keys)
}

func (p Partitioning) String() string {
	switch {
	case p.Method == "":
		return "any"
	case len(p.Keys) == 0:
		return p.Method
	}
	return p.Method + `("` + strings.Join(p.Keys, `", "`) + `")`
}

// Key is one key of an order.
type Key struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending,omitempty"`
	NullsLast  bool   `json:"nulls_last,omitempty"`
	Collation  string `json:"collation,omitempty"`
}

// Order is how rows are sorted.
type Order []Key

// Shared returns the keys that two orders start with.
func (o Order) Shared(other Order) Order {
	n := 0
	for n < min(len(o), len(other)) && o[n] == other[n] {
		n++
	}
	return o[:n]
}

// String returns the order as it is written in a job.
func (o Order) String() string {
	written := make([]string, len(o))
	for i, key := range o {
		written[i] = `"` + key.Column + `"`
		if key.Collation != "" {
			written[i] = key.Collation + "(" + written[i] + ")"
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

// LookupLayout is what a lookup file set is indexed on.
type LookupLayout struct {
	Keys     []string `json:"keys,omitempty"`
	Caseless bool     `json:"caseless,omitempty"`
	From     string   `json:"from,omitempty"`
	To       string   `json:"to,omitempty"`
}

// String returns the settings as they are written in a job.
func (l *LookupLayout) String() string {
	if l == nil {
		return ""
	}
	var settings []string
	if len(l.Keys) > 0 {
		settings = append(settings, `keys = ["`+strings.Join(l.Keys, `", "`)+`"]`)
	}
	if l.Caseless {
		settings = append(settings, "caseless = true")
	}
	if l.From != "" {
		settings = append(settings, `from = "`+l.From+`"`)
	}
	if l.To != "" {
		settings = append(settings, `to = "`+l.To+`"`)
	}
	return strings.Join(settings, ", ")
}

// readsAs reports whether every stored value is, with no conversion, one of another type.
func readsAs(stored, wanted schema.Type) bool {
	padded := wanted.Kind == schema.Char && stored.Required() != wanted.Required()
	return wanted.Holds(stored) && !padded && (wanted.Nullable || !stored.Nullable) && wanted.Scale == stored.Scale && vector.ClassOf(wanted) == vector.ClassOf(stored)
}

// Offers fails unless the set's columns can be read as some others.
func (l *Layout) Offers(wanted []Column) error {
	for _, c := range wanted {
		if i := l.place(c.Name); i < 0 {
			return fmt.Errorf("has no column %s", c.Name)
		} else if stored := l.Columns[i].Type(); !readsAs(stored, c.Type()) {
			return fmt.Errorf("has %s as %s, which cannot be read as %s", c.Name, stored, c.Type())
		}
	}
	return nil
}

// Serves fails unless the set is all that a reader's plan takes it to be.
func (l *Layout) Serves(planned *Layout) error {
	switch err := l.Offers(planned.Columns); {
	case l.Kind != planned.Kind:
		return fmt.Errorf("is a %s, not a %s", l.Kind.Noun(), planned.Kind.Noun())
	case err != nil:
		return err
	case planned.Partitioning.Method != "" && !l.Partitioning.Equal(planned.Partitioning):
		return fmt.Errorf("is partitioned by %s, not %s", l.Partitioning, planned.Partitioning)
	case len(l.Order.Shared(planned.Order)) < len(planned.Order):
		return fmt.Errorf("is sorted by %s, not %s", l.Order, planned.Order)
	case planned.Lookup != nil && l.Lookup.String() != planned.Lookup.String():
		return fmt.Errorf("is indexed with %s, not %s", l.Lookup, planned.Lookup)
	}
	return nil
}

// SameAs fails unless the set is of the kind, and has exactly the columns, that a job writes.
func (l *Layout) SameAs(written *Layout) error {
	if l.Kind != written.Kind {
		return fmt.Errorf("it is a %s, not a %s", l.Kind.Noun(), written.Kind.Noun())
	}
	for i, c := range l.Columns[:min(len(l.Columns), len(written.Columns))] {
		if c != written.Columns[i] {
			return fmt.Errorf("its column %d is %s, but the job's is %s", i+1, c, written.Columns[i])
		}
	}
	if len(l.Columns) != len(written.Columns) {
		return fmt.Errorf("it has %d columns, but the job has %d", len(l.Columns), len(written.Columns))
	}
	return nil
}
