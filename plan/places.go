package plan

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

// Place is something that is written: a file, a table, stored keys or, with no name, any part of a database.
type Place struct {
	Kind   PlaceKind
	Within string // the database's identity
	Name   string // a table's is without the usual schema
	Shown  string
	Unsure bool // the name waits for a value
	Shared bool // rows are only added, by a statement that others like it may overlap
	At     hcl.Range
}

// PlaceKind is a kind of place.
type PlaceKind uint8

// The kinds.
const (
	InFile PlaceKind = iota
	InDatabase
	InLedger
	InBroker // it is consumed from
)

// TablePlace returns a table's place or, for no name, the whole database's.
func TablePlace(e database.Endpoint, name string, at hcl.Range) Place {
	shown := e.Name
	if name != "" {
		shown = "the table " + name + " of " + e.Name
	}
	name = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(name, `"`, "")), strings.ToLower(e.UsualSchema())+".")
	return Place{Kind: InDatabase, Within: e.Identity(), Name: name, Shown: shown, At: at}
}

// Overlaps reports whether two places may be one.
func (p Place) Overlaps(other Place) bool {
	if p.Kind != other.Kind || p.Within != other.Within {
		return false
	}
	return p.Name == other.Name || p.Kind == InDatabase && (p.Name == "" || other.Name == "")
}

// PlaceOf returns what a stage writes, if anything, given the project's root.
func PlaceOf(s *stage.Stage, dir string) (Place, bool) {
	switch {
	case s.Delivery != nil && s.Table == nil:
		return Place{}, false
	case s.Consumes() != "":
		return Place{Kind: InBroker, Name: s.Consumes(), Shown: "the position in " + s.Consumes(), At: s.Head}, true
	case s.File != nil:
		path := s.File.Path
		return Place{Name: s.File.Location(dir), Shown: s.File.Shown(), Unsure: path.Unknown, At: path.At}, !path.Bad && path.Value != ""
	case s.Table != nil:
		place := TablePlace(s.Table.Endpoint, s.Table.Name.Value, s.Table.Name.At)
		place.Unsure = s.Table.Name.Unknown
		return place, s.Table.Name.OK() && s.Table.Endpoint.URL != ""
	}
	return Place{Kind: InLedger, Name: s.StoredKeys, Shown: "the stored keys " + s.StoredKeys, At: s.Head}, s.StoredKeys != ""
}

func checkTargets(job *lang.Job, stages []*stage.Stage, dir string, diags *diag.List) {
	if len(stages) == 0 {
		diags.Error(diag.MissingAttribute, job.Head, "the job has no stages").WithFix("Add a source and a target.")
	}
	var writers []*stage.Stage
	var places []Place
	for _, s := range stages {
		place, writes := PlaceOf(s, dir)
		if !writes {
			continue
		}
		if i := slices.IndexFunc(places, place.Overlaps); i >= 0 {
			fixes := [...]string{"Give each its own path, or funnel the two links into one target.", "Funnel the two links into one target.", "Funnel the two links into one stage.", "Read it with one source, whose rows several stages can take."}
			diags.Error(diag.WriteConflict, place.At, "%s and %s both write %s", writers[i].Address(), s.Address(), place.Shown).Fix = fixes[place.Kind]
		}
		writers, places = append(writers, s), append(places, place)
	}
}

// Writes returns all that the job writes.
func (p *Plan) Writes() (places []Place) {
	for _, s := range p.Stages {
		if place, writes := PlaceOf(s, p.Options.Dir); writes {
			places = append(places, place)
		}
		if s.Table != nil {
			places = append(places, WrittenBy(s.Table.Endpoint, s.Table.SQL)...)
		}
	}
	return places
}
