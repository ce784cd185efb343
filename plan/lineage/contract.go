package lineage

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/schema"
)

// Breaches says how what a source expects is not what the project's targets write. A query makes its own columns.
func (g *Graph) Breaches(reader *Store) (breaches []string) {
	writers := g.Across(reader)
	for _, wanted := range reader.Columns() {
		if stored := reader.Stage.Stored; reader.Query || stored != nil && !slices.ContainsFunc(stored, func(f schema.Field) bool { return f.Name == wanted.Name }) {
			continue
		}
		shared := reader.fixed == "" && reader.Offered(writers, wanted.Name) // a table has the columns of all its writers
		for _, w := range writers {
			cause := "does not write it"
			if written, found := w.Counterpart(reader, wanted.Name); found && reads(wanted.Type, written.Type) || !found && shared {
				continue
			} else if found {
				cause = fmt.Sprintf("writes it as %s, and it is read as %s", written.Type, wanted.Type)
			}
			breaches = append(breaches, fmt.Sprintf("it needs %s from %s, but %s of the job %s %s", wanted.Name, w.Shown, w.Stage.Address(), w.Job, cause))
		}
	}
	return breaches
}

// Offered reports whether any of some writers has a column of the store.
func (s *Store) Offered(writers []*Store, column string) bool {
	return slices.ContainsFunc(writers, func(w *Store) bool {
		_, found := w.Counterpart(s, column)
		return found
	})
}

// reads reports whether every value of a type, once written, can be read as another.
func reads(as, written schema.Type) bool {
	if written.Nullable && !as.Nullable {
		return false
	}
	_, related := schema.Common(as, written)
	return related && as.Holds(written) || as.Kind == schema.String && as.Length == 0
}
