package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
)

// SetWriter is a target of the project that writes a set.
type SetWriter struct {
	Name    string          // its job and its address
	Layout  *dataset.Layout // nil if a mistake in that job, or a circle of jobs, hides it
	Appends bool
}

// SetFinder returns the targets that may write the set at a path.
type SetFinder func(path lang.Text) []SetWriter

// WritesSet reports whether a block is a target that writes a set.
func WritesSet(block *lang.Stage) bool {
	return block.Role == "target" && slices.Contains([]dataset.Kind{dataset.Data, dataset.Files, dataset.Lookup}, dataset.Kind(block.Kind))
}

// SetPath returns what a decoded stage says that it writes, if that is a set.
func (s *Stage) SetPath() (lang.Text, bool) {
	if t, ok := s.Spec.(interface{ setPath() lang.Text }); ok {
		return t.setPath(), !t.setPath().Bad
	}
	return lang.Text{}, false
}

// setPath returns where a stage's set is for this run. It is not OK if the stage is bound to a plain file.
func (s *Stage) setPath(stated lang.Text) (lang.Text, bool) {
	if path, ok := s.bound(); ok {
		return path, slices.Contains([]string{".ds", ".fs"}, ExtensionOf(path.Value))
	}
	if stated.OK() && (stated.Value == "" || strings.HasSuffix(stated.Value, "/") || strings.Contains(stated.Value, "://")) {
		s.diags().Error(diag.InvalidValue, stated.At, "%q does not name a file", stated.Value).WithFix("Write a path such as work/orders.ds.")
	}
	return stated, true
}

// layoutOf returns what some rows still have once only their columns are stored.
func layoutOf(kind dataset.Kind, rows link.Shape) *dataset.Layout {
	layout := &dataset.Layout{Kind: kind, Columns: dataset.ColumnsOf(rows.Columns.Fields())}
	ids, p := rows.Columns.IDs(), rows.Partitioning
	for _, key := range rows.Sort {
		i := slices.Index(ids, key.Column)
		if i < 0 {
			break
		}
		layout.Order = append(layout.Order, dataset.Key{Column: rows.Columns[i].Name, Descending: key.Descending, NullsLast: key.NullsLast, Collation: key.CollationName()})
	}
	if !p.Gathers(rows.Columns) || p.Method == lang.Entire {
		return layout
	}
	layout.Partitioning.Method = string(p.Method)
	for _, key := range p.Keys {
		layout.Partitioning.Keys = append(layout.Partitioning.Keys, rows.Columns[slices.Index(ids, key.ID)].Name)
	}
	return layout
}
