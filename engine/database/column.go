package database

import (
	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// Column is a column of a table.
type Column struct {
	Name string
	// Type holds what the column stores without loss. It has the kind Null where only the database can judge a value.
	Type schema.Type

	zoneless    bool // it keeps a timestamptz too, as its time in UTC
	emptyIsNull bool
	identity    bool // the database numbers it, unless it is told otherwise
	bytes       int  // the most that its text may have in its encoding, if that is limited
	codePage    int
	of          tableFacts

	native  string      // the database's own name for its type, where a dialect needs it
	oid     uint32      // of its type in PostgreSQL
	zeros   int         // how many last digits of a number, or of a time's microseconds, it does not keep
	wide    bool        // it has room for more whole digits than Type
	numeric bool        // the database would make an integer or a float of a number's text
	floats  bool        // and a float of an integer
	loaded  schema.Type // of the values that are sent for it

	described  odbc.Parameter // its type in ODBC
	partitions bool           // its values name the table's partitions
	required   bool           // a null is refused before it is sent
	vets       []vet
}

// tableFacts is what a dialect may know of a column's table.
type tableFacts struct {
	irreversible string // what it is, if it cannot roll back
	triggers     bool   // an insert runs some
	heedsOrder   bool   // the order in which rows are written can show: it has a trigger, numbers its rows, or refers to itself
	columns      int
	uniques      map[string][]string // the columns of each unique index
}

// take readies a column for the values of a type.
func (c *Column) take(t schema.Type) {
	switch c.loaded = t; {
	case t.Kind == schema.Bool && c.Type.IsExact(): // as 1 and 0
		c.loaded.Kind = schema.Uint8
	case t.Kind == schema.TimestampTZ && c.zoneless:
		c.Type.Kind = t.Kind
	}
}

func (c *Column) refusal(value []byte, problem *schema.Problem) *Refusal {
	return &Refusal{Reason: problem.Reason, Message: string(text.AppendRefusal(nil, &schema.Field{Name: c.Name, Type: c.sent()}, value, problem))}
}

// keepsAll reports whether no value needs a check.
func (c *Column) keepsAll() bool {
	return c.Type.Kind == schema.Null || c.zeros == 0 && (c.Type.Holds(c.loaded) || c.wide && c.loaded.IsExact() && c.loaded.Scale <= c.Type.Scale)
}

// sent returns the type in which values go to the database.
func (c *Column) sent() schema.Type {
	if c.keepsAll() {
		return c.loaded
	}
	return c.Type
}
