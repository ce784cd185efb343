package sql

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Platform is a dialect that runs a job in the engine's place, later and on many machines. Its driver binds the
// parameters, makes a view of each source's files, and writes those of the targets.
type Platform interface {
	Dialect
	// Ordered returns a table whose rows come in an order.
	Ordered(table string, terms []string) string
	// Placed adds a column that increases in an order.
	Placed(table string, terms []string, column string) string
	// FromText returns the value of a text that is just as a file would show it.
	FromText(text string, t schema.Type) string

	// Records describes the driver's view of delimited files.
	Records(*Script, *Reading) Records
	// ParquetRecords describes its view of Parquet files, and the column of each field.
	ParquetRecords(*Script, *Reading) (ParquetRows, []parquet.Column)
	// ParquetColumns returns some values as a Parquet file is to have them.
	ParquetColumns(s *Script, fields []schema.Field, values []Operand) []Named
}

// StartTime is the name by which Run.Parameter is asked for the start of the run.
const StartTime = "start_timestamp"

// Reading is a view that the driver makes of a source's files.
type Reading struct {
	View   string
	Fields []tabular.Field
	Text   *Delimited // nil for Parquet
}

// Writing is a view whose rows, in their order, the driver writes to a target's file.
type Writing struct {
	View, Table string
	Fields      []schema.Field
	Text        *Written // nil for Parquet; else the view has one column, with each record
}

// Refusal is something that a dialect cannot say.
type Refusal struct {
	What string
	Word string // by which to find it among the stage's settings, if any
}

// Refuse says that the dialect cannot express something of the present stage.
func (s *Script) Refuse(what, word string) {
	if refusal := (Refusal{what, word}); s.platform == nil {
		s.fail(errors.New(what + " has no rule in SQL"))
	} else if !slices.Contains(s.stage.Refusals, refusal) {
		s.stage.Refusals = append(s.stage.Refusals, refusal)
	}
}

var notInNames = lazy.Regexp(`[^a-z0-9]+`)

// Unique returns a name like some words that is not yet taken, and takes it. It has only small letters, digits and underscores.
func Unique(words string, taken map[string]bool) string {
	base := notInNames().ReplaceAllString(strings.ToLower(words), "_")
	if base == "" || base[0] < 'a' {
		base = "x" + base
	}
	name := base
	for n := 2; taken[name]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// NewView returns an unused name for one of a platform's tables, which is like an address.
func (s *Script) NewView(address string) string { return Unique(address, s.views) }

// View returns the name of a link's view, or nothing where its rows would fail the job.
func (s *Script) View(l *link.Link) string { return s.tables[l] }

func (s *Scope) bound(name string, t schema.Type) Result {
	return Result{Operand: Operand{SQL: s.Called(name, s.Let(s.platform.FromText(s.run.Parameter(s.stage.Address, name), t))), Type: t}}
}

func (r *Rows) deliverText(fields []schema.Field, values []Operand, layout Written) {
	var texts []string
	for i, f := range fields {
		texts = append(texts, r.Called(f.Name+"_field", r.Let(r.field(f, values[i], layout).Value)))
	}
	if layout.Final {
		texts = append(texts, "''")
	}
	record := "concat_ws(" + r.Text(layout.Delimiter).SQL + ", " + strings.Join(texts, ", ") + ")"
	r.deliver(Writing{Fields: fields, Text: &layout}, []Named{{record, "record"}})
}

// deliver makes the view of a target's file. It always has an order, so that it is the same however the work is shared out.
func (r *Rows) deliver(w Writing, columns []Named) {
	terms := r.terms
	switch {
	case r.position == "":
		terms = slices.Concat(r.Terms(r.Shape.Sort), r.ties())
	case terms == nil:
		terms = []string{r.position}
	}
	w.View, w.Table = r.NewView(r.stage.Address), r.Selected(r.platform.Ordered(r.table(), terms), columns)
	r.stage.Writes = &w
}
