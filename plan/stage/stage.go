package stage

import (
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/schema"
)

// Stage is a stage of a job and what has been derived of it.
type Stage struct {
	*lang.Stage
	Spec  Spec // nil if its kind is unknown
	Links []lang.LinkRef

	job        *Job
	parameters *lang.Scope
	inside     *container // if it is part of one
	found      *diag.List // which a copy of the stage shares

	Derived    bool
	Inputs     []*link.Input
	Outputs    []*link.Link
	Rejects    *Rejects   // if it has such an output
	AllRejects []*Rejects // that, and any others
	Source     *Source
	File       *File
	Table      *Table
	Program    *command.Call // that gives a source its file
	Delivery   *Delivery     // if a target's file is only a spool
	Secrets    []secret.Ref  // besides a database's password
	StoredKeys string        // the name under which its highest key is kept
	Peek       *Peek
	Call       *Call

	Written        link.Columns   // by a target
	Stored         []schema.Field // those of a source or a target, as its file or table has them
	Waived         []Waiver
	SeesPartitions bool         // its rows depend on how they are partitioned
	Constants      []*expr.Expr // whose values are taken when it is planned
	origins        origins

	ForEffect bool // it is of use even if nothing reads it
}

// Source is what apply needs of a source.
type Source struct {
	AllowEmpty bool
	Save       bool // with the run, for a resume or an audit
	Reference  bool // its rows reach a lookup's reference
	Node       *flow.Node

	Files    *tabular.Source // if it reads files
	Store    *store.Endpoint // if those are in one
	Manifest string
	Set      *dataset.Layout // what the plan takes them to be, if they are a set

	Selection *database.Selection // if it reads a database
	Endpoint  database.Endpoint
	Sparse    bool
	Table     string
	Words     []string // of its query

	Listing  *rest.Listing // if it reads a service, whose rows are its one file
	Messages *Messages     // if it reads a broker's
}

// Consumes names what the stage takes messages from for good, if anything.
func (s *Stage) Consumes() string {
	if s.Source == nil || s.Source.Messages == nil {
		return ""
	}
	return s.Source.Messages.Consumes
}

// Endpoint returns the database that the stage reads or writes, if any.
func (s *Stage) Endpoint() (database.Endpoint, bool) {
	switch {
	case s.Table != nil:
		return s.Table.Endpoint, true
	case s.Source != nil && s.Source.Selection != nil:
		return s.Source.Endpoint, true
	}
	return database.Endpoint{}, false
}

// Extension returns that of a file which holds a target's rows.
func (s *Stage) Extension() string {
	switch {
	case s.File == nil || s.Delivery != nil:
		return ".csv"
	case s.File.Set == nil:
		return ExtensionOf(s.File.Path.Value)
	case s.File.Set.Kind == dataset.Data:
		return ".ds"
	}
	return ".fs"
}

// bound returns the file that the stage is pointed at for this run, if any.
func (s *Stage) bound() (lang.Text, bool) {
	path, ok := s.job.Bound[s.Address()]
	if !ok && s.Role != "stage" { // while the job is decoded
		path, ok = s.job.Bound[s.Name]
	}
	return lang.Text{Attr: lang.Attr{Set: true}, Value: path}, ok
}

func (s *Stage) diags() *diag.List { return s.found }

// newColumn returns one that the stage makes from some others.
func (s *Stage) newColumn(name string, t schema.Type, from ...vector.ID) link.Column {
	c := link.Column{Name: name, ID: s.job.IDs.New(), Type: t}
	if from != nil {
		s.origins.note(c.ID, from...)
	}
	return c
}

// scope returns a scope in which names are looked up with name.
func (s *Stage) scope(name func(lang.Label) *expr.Expr) rowexpr.Scope {
	return rowexpr.Scope{Diags: s.diags(), Parameters: s.parameters, Name: name, Decides: func(e *expr.Expr) { s.origins.steer(e.Columns()...) }}
}
