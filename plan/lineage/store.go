package lineage

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// Store is the files or the tables that one source reads, or that one target writes.
type Store struct {
	Job    string
	Stage  *stage.Stage
	Shown  string
	Places []plan.Place // a file's name is a pattern
	Query  bool         // its columns need not be the tables'

	links []*link.Link
	fixed string // how every name that a file's pattern matches starts
}

func storeOf(p *plan.Plan, s *stage.Stage) *Store {
	store := &Store{Job: p.Job, Stage: s, links: slices.DeleteFunc(slices.Clone(LinksOf(s)), func(l *link.Link) bool { return l.Rejects })}
	switch {
	case s.Program != nil || s.Delivery != nil && s.Table == nil || s.Role == "stage" || s.Source != nil && s.Source.Listing != nil:
	case s.Table != nil:
		store.addTable(s.Table.Endpoint, s.Table.Name.Value)
	case s.File != nil:
		store.addFile(p.Options.Dir, s.File.Store, s.File.Path.Value)
	case s.Source.Files != nil:
		store.addFile(p.Options.Dir, s.Source.Store, s.Source.Files.Path)
	case s.Source.Words != nil: // any word after FROM may name a table
		for _, word := range s.Source.Words[slices.Index(s.Source.Words, "from")+1:] {
			store.addTable(s.Source.Endpoint, word)
		}
		store.Shown, store.Query = "a query of "+s.Source.Endpoint.Name, true
	case s.Source.Selection != nil:
		store.addTable(s.Source.Endpoint, s.Source.Table)
	}
	if store.Shown == "" {
		return nil
	}
	return store
}

func (s *Store) addTable(e database.Endpoint, name string) {
	place := plan.TablePlace(e, name, s.Stage.Head)
	s.Shown, s.Places = place.Shown, append(s.Places, place)
}

// addFile lets a part of a path that waits for a parameter stand for anything.
func (s *Store) addFile(root string, in *store.Endpoint, path string) {
	pattern := filepath.ToSlash(plan.Interpolation().ReplaceAllString(stage.Locate(in, root, path), "*"))
	s.Shown, s.Places, s.fixed = stage.Shown(in, path), []plan.Place{{Name: pattern}}, pattern[:strings.IndexAny(pattern+"*", "*?[{")]
}

// Meets reports whether two stores may be one.
func (s *Store) Meets(other *Store) bool {
	if s.fixed != "" && other.fixed != "" {
		a, b := s.Places[0].Name, other.Places[0].Name
		return a == b || strings.HasPrefix(b, s.fixed) && doublestar.MatchUnvalidated(a, b) || strings.HasPrefix(a, other.fixed) && doublestar.MatchUnvalidated(b, a)
	}
	return slices.ContainsFunc(s.Places, func(p plan.Place) bool { return slices.ContainsFunc(other.Places, p.Overlaps) })
}

// Across returns those that read what a store writes, or that write what it reads.
func (g *Graph) Across(s *Store) []*Store {
	found, known := g.flows[s]
	if !known {
		others := g.Writers
		if s.Stage.Role == "target" {
			others = g.Readers
		}
		for _, other := range others {
			if s.Meets(other) {
				found = append(found, other)
			}
		}
		g.flows[s] = found
	}
	return found
}

// Columns returns those that the store reads or writes.
func (s *Store) Columns() (all link.Columns) {
	for _, l := range s.links {
		all = all.With(l.Columns...)
	}
	return all
}

// heading returns a column's name in the file or the table, without the case and spacing that readers pass over.
func (s *Store) heading(column string) string {
	for _, f := range s.Stage.Stored {
		if f.Name == column {
			column = f.Heading()
			break
		}
	}
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, column)
}

// Counterpart returns the store's column that is another's.
func (s *Store) Counterpart(other *Store, column string) (link.Column, bool) {
	name, found := s.counterpart(&link.Link{Shape: link.Shape{Columns: s.Columns()}}, other, column)
	c, _ := s.Columns().Find(name)
	return c, found && name != Rows
}

// counterpart goes by name. A query may make anything of a column that it does not give under its own.
func (s *Store) counterpart(l *link.Link, other *Store, column string) (string, bool) {
	if column == Rows {
		return Rows, true
	}
	heading := other.heading(column)
	for _, c := range l.Columns {
		if s.heading(c.Name) == heading {
			return c.Name, true
		}
	}
	return Rows, s.Query && s.Stage.Source.Mentions(column)
}
