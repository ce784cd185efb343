// Package sql translates a job, as written, into SQL: a query for each link.
//
// For an Oracle it is the engine's second opinion, and for a Platform the job itself. It takes columns and types from the
// planner, but no operator or kernel and, for an Oracle, no constant that the engine worked out. What it writes is standard SQL;
// all that differs between systems, and so every function's rule, is in a Dialect.
package sql

import (
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// Dialect is one system's SQL.
type Dialect interface {
	Clauses
	// Name quotes a column's or a table's name.
	Name(string) string
	Type(schema.Type) string
	Literal(schema.Type, schema.Value) string

	// Function returns the rule of an entry in the engine's catalogue, or nil.
	Function(name string) Rule
	// Aggregate is Function for an aggregate. Its rule folds a group with Call.Total.
	Aggregate(name string) Rule
	// Collated returns a key that orders a string as a collation does, or nothing if it cannot.
	Collated(value string, by keys.Collation) string
	// Draw returns a number below a limit, from the nth output of SplitMix64.
	Draw(s *Scope, seed uint64, n string, limit uint64) string
	// Series returns a table whose one column, Position, counts from 1 to n.
	Series(n int) string

	// Stepped returns start + n * step as an exact or temporal type that holds it. Both count in the type's smallest unit.
	Stepped(t schema.Type, start, step schema.Int128, n string) string

	// ParquetValue reads one of ParquetRows.Columns.
	ParquetValue(s *Scope, stored string, column parquet.Column) Stored
	// UnlessBlank returns a text, or null if it is only white space.
	UnlessBlank(text string) string
	// Quoted returns a text as a delimited file's field.
	Quoted(text string, delimiter byte) string
	// Field returns a text, or a null, as a field of any layout. Its fault says why it cannot be one.
	Field(s *Scope, text string, f schema.Field, layout Written) Outcome
	// Export puts a record together, from a value for each field.
	Export(s *Scope, values []Operand, layout Layout) Outcome
}

// Clauses builds a table from others. A table is a name, or a query in brackets.
type Clauses interface {
	// Extended adds columns.
	Extended(table string, values []Named) string
	Selected(table string, values []Named) string
	Restricted(table, condition string) string
	// Joined takes a kind as in SQL.
	Joined(left, kind, right, on string) string
	// Grouped returns a row for each group of equal keys or, with no keys, one row.
	Grouped(table string, keys, totals []Named) string
	// Stacked returns the rows of all.
	Stacked(tables []string) string
}

// Named is a value and the name that it gets, if it is to have another.
type Named struct{ Value, Name string }

func (n Named) String() string {
	if n.Name == "" {
		return n.Value
	}
	return n.Value + " AS " + n.Name
}

func allNamed(values, names []string) []Named {
	named := make([]Named, len(values))
	for i, value := range values {
		named[i] = Named{value, names[i]}
	}
	return named
}

// List spells some values with a separator between them.
func List(values []Named, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return strings.Join(texts, separator)
}

// Oracle is a dialect that checks a run of the engine. It reads that run's inputs, and reads back what it wrote.
type Oracle interface {
	Dialect
	ReadDelimited(*Script, Delimited) Records
	ParquetTable([]parquet.Sighting) ParquetRows
	// HasColumns returns the condition that a Parquet file has the names and types of some fields.
	HasColumns(path string, rows ParquetRows, fields []schema.Field) string
	SplitJSONLines(*Script, []delimited.Sighting) JSONLines
	// UnmetKeys returns a query that gives a row if a field's path has a key that none of the objects in its place has.
	UnmetKeys(table, record string, fields []schema.Field) string
	// JSONValues returns a table of the values of a JSON Lines file, and its columns for their text and their order.
	JSONValues(path string, compression tabular.Compression) (table, text, position string)
	// Unescaped returns a text with one mark for each run of bytes that were not UTF-8, be they written as \xNN or not.
	Unescaped(text string) string
	// Marked returns a number's text with some separators.
	Marked(number string, m schema.Marks) string
	// Unmarked is its inverse. It returns text that is no number where they are wrong.
	Unmarked(number string, m schema.Marks, scale int) string
	// Filled returns a trailer's text with a number of rows.
	Filled(template, rows string) string
	// FileText returns a table of one row, with a file's text and a place.
	FileText(path string) string
	// Pieces returns a query like Output.Lines of such a table's texts, cut after each ending or, if there is none, at a width.
	Pieces(texts, ending string, width int) string
	// Import takes a record apart. It returns a value for each field, and the first fault.
	Import(s *Scope, record Operand, layout Layout) (values []string, fault string)
}

// Operand is a typed value. Its SQL is a name or a literal, so a rule may repeat it.
type Operand struct {
	SQL   string
	Type  schema.Type
	Known *schema.Value // for a constant; a rule reads it only where the function demands one
	Fixed bool          // it is Known, and no parameter can change it

	literal bool // its SQL spells Known
}

func (o Operand) String() string { return o.SQL }

// Outcome is what a rule says of a call.
type Outcome struct {
	Value string // computed only where there is no fault and no null argument, and then cast to the call's type
	Fault string // the reason for which the row is rejected, or null; empty if it never is
	Typed bool   // Value needs no cast
}

// Rule spells out a function. Its SQL must raise no error, since it is computed even for rows that turn out not to matter.
type Rule func(*Call) Outcome

// Call is a use of a function. Its arguments have the types that the author gave them.
type Call struct {
	*Scope
	Name string
	Args []Operand
	Type schema.Type // of the result

	// Order is set for an aggregate that depends on the rows' order. It increases with that.
	Order string
	// Total is set for an aggregate. It names a value that is folded from each group's Args.
	Total func(aggregate string) string
}

// Fill puts the arguments in place of @1 to @9.
func (c *Call) Fill(template string) string {
	var pairs []string
	for i, arg := range c.Args[:min(len(c.Args), 9)] {
		pairs = append(pairs, "@"+strconv.Itoa(i+1), arg.SQL)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

// Layout is how some fields make a record in one string.
type Layout struct {
	Format    RecordFormat
	Fields    []schema.Field
	Delimiter byte
	Root      string // of XML, if stated
}

// RecordFormat is a way to write a record.
type RecordFormat string

// The formats. The last two are a checksum's, and are only written.
const (
	DelimitedRecord RecordFormat = "delimited"
	JSONRecord      RecordFormat = "json"
	XMLRecord       RecordFormat = "xml"
	Netstrings      RecordFormat = "unambiguous"
	DataStageBuffer RecordFormat = "datastage"
)
