package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/link"
)

// Position is the column of a link's table that increases in the order of its rows.
const Position = "_position"

// Run is what the SQL needs to know besides the job.
type Run struct {
	Job, Environment string
	Started          time.Time
	Dir              string // relative paths start here
	// Readable returns the path of a file's text in UTF-8.
	Readable func(delimited.Sighting) (string, error)
	// Given returns a file with the engine's rows of a link, in the form of Output.Lines, or "" if there are none.
	Given func(*link.Link) string

	// Parameter returns the SQL of the text that a platform's driver binds for param.NAME in a stage, or for StartTime.
	Parameter func(stage, name string) string
}

// Script is a job's SQL.
type Script struct {
	Dialect
	Stages []*Stage // each after those that it reads

	oracle   Oracle // the dialect is one of these two
	platform Platform
	run      Run
	stage    *Stage
	tables   map[*link.Link]string
	values   int
	hints    map[string]string // by a value's name: a word for it
	lenient  map[string]bool   // the fates that reject no row
	views    map[string]bool   // the names of a platform's tables
	err      error
}

// Stage is a stage's SQL.
type Stage struct {
	Address    string
	Partitions int
	Tables     []Table // to be made first, in order
	Checks     []Check
	Outputs    []Output
	Unverified []string // what the SQL takes as given, or leaves out

	// These are for a platform.
	Reads    *Reading
	Writes   *Writing
	Refusals []Refusal

	given string // why all of its outputs are given, if they are
}

// Table is rows that other queries read.
type Table struct {
	Name, Query string
	Link        *link.Link // if it is a platform's view of one, and so takes no work
}

// Check is a table that has a row if the job must fail.
type Check struct{ Cause, Table string }

// Query gives a row if the job must fail.
func (c Check) Query() string { return "SELECT 1 FROM " + c.Table + " LIMIT 1" }

// Output is a link, or what a target writes.
type Output struct {
	Name    string
	Columns []string
	Lines   string // a query of one column: each row as a delimited file shows it, or null if it lacks a required value
	AnyRow  string // a query that gives a row if Lines does, at less cost
	Ordered bool   // the order of the rows is promised
	// ReadBack is set where the engine writes no delimited text. It returns a query like Lines, of the file that it wrote.
	ReadBack func(path string) string
	// Packing is set where ReadBack needs the file decompressed, and in UTF-8.
	Packing *tabular.Packing
}

// NewScript returns a script that is at a stage with no name.
func NewScript(d Dialect, run Run) *Script {
	s := &Script{Dialect: d, run: run, stage: &Stage{}, tables: map[*link.Link]string{}, hints: map[string]string{}, lenient: map[string]bool{}, views: map[string]bool{}}
	s.oracle, _ = d.(Oracle)
	s.platform, _ = d.(Platform)
	return s
}

// Begin starts the next stage, which runs on so many partitions.
func (s *Script) Begin(address string, partitions int) {
	s.stage = &Stage{Address: address, Partitions: partitions}
	s.Stages = append(s.Stages, s.stage)
}

// Err returns the first reason for which something could not be translated.
func (s *Script) Err() error { return s.err }

func (s *Script) fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("%s: %w", s.stage.Address, err)
	}
}

// Unverified names something of the present stage that the SQL takes as given, or leaves out.
func (s *Script) Unverified(what string) {
	if !slices.Contains(s.stage.Unverified, what) {
		s.stage.Unverified = append(s.stage.Unverified, what)
	}
}

// Store has a query's rows kept in a table, and returns its name.
func (s *Script) Store(query string) string {
	// Names ignore case in SQL, so the number is what tells two tables apart.
	name := s.Name(fmt.Sprintf("%d.%d %s", len(s.Stages), len(s.stage.Tables)+1, s.stage.Address))
	if s.platform != nil {
		name = s.NewView(s.stage.Address + "_work")
	}
	s.stage.Tables = append(s.stage.Tables, Table{Name: name, Query: query})
	return name
}

// columnNames returns the names that a link's columns have in its table.
func (s *Script) columnNames(columns link.Columns) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for i, c := range columns {
		name := c.Name
		for taken[strings.ToLower(name)] || strings.HasPrefix(name, "_") {
			name = strconv.Itoa(i) + " " + name
		}
		names[i], taken[strings.ToLower(name)] = s.Name(name), true
	}
	return names
}
