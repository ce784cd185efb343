package intake

import (
	"context"
	"slices"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
)

// Glance is the states of some inputs' files, by their patterns and then their names.
type Glance map[string]map[string]string

// GlanceAt looks at the files that some inputs' patterns have now. It leaves out what it cannot list.
func GlanceAt(ctx context.Context, vault *secret.Vault, inputs []*ledger.Input) Glance {
	g, pool := Glance{}, &store.Pool{Vault: vault}
	defer pool.Close()
	for _, in := range inputs {
		shelf := Shelf{in.Store, pool}
		pattern := shelf.shown(in.Pattern)
		if in.Pattern == "" || g[pattern] != nil {
			continue
		}
		if states, err := shelf.Present(ctx, in.Pattern); err == nil {
			g[pattern] = map[string]string{}
			for name, state := range states {
				g[pattern][shelf.shown(name)] = state
			}
		}
	}
	return g
}

// Moved returns the names of the files that differ in a later glance.
func (g Glance) Moved(later Glance) (names []string) {
	for _, pair := range [][2]Glance{{g, later}, {later, g}} {
		for pattern, states := range pair[0] {
			for name, state := range states {
				if other, listed := pair[1][pattern]; listed && other[name] != state {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
