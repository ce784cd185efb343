package sql

import (
	"time"

	"github.com/partita-etl/partita/engine/vector"
)

// Position is the column of a table that increases in the order of its rows.
const Position = "_position"

// Run is what a job's expressions may know of the run.
type Run struct {
	Job, Environment string
	Started          time.Time
}

// Script is a job's SQL, as it is put together.
type Script struct {
	Dialect
	run     Run
	stage   *Stage
	values  int
	defined map[vector.ID]string
	err     error
}

// Stage is a stage's SQL.
type Stage struct {
	Address    string
	Partitions int
	Unverified []string
	given      string
}

// NewScript returns a script that is at its first stage.
func NewScript(d Dialect, run Run) *Script { return &Script{Dialect: d, run: run, stage: &Stage{}} }

// Err returns why something could not be translated.
func (s *Script) Err() error { return s.err }

func (s *Script) fail(err error) { s.err = err }

// Unverified notes a value that the SQL takes as given.
func (s *Script) Unverified(what string) { s.stage.Unverified = append(s.stage.Unverified, what) }

// Delimited is some files.
type Delimited struct{}

// Records is their records.
type Records struct{}
