package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// Admit fails unless each of some jobs and sequences has, with this logic, succeeded in an environment or in the one that it is promoted from.
func Admit(ctx context.Context, m *lang.Module, options plan.Options, units []*lang.Job) error {
	e := options.Environment
	if !e.PromotedFrom.Set {
		return nil
	}
	earlier, _ := m.Environments.Find(e.PromotedFrom.Value)
	unproven := slices.Clone(units)
	for _, asked := range []*lang.Environment{e, earlier} {
		if len(unproven) == 0 {
			break
		}
		options.Environment = asked
		err := apply.WithLedger(ctx, m, options, e.Name+" takes only what has run in "+earlier.Name, func(l *ledger.Ledger) error {
			proven, err := l.Proven()
			unproven = slices.DeleteFunc(unproven, func(j *lang.Job) bool { return proven[ledger.Logic{Name: j.Address(), Digest: j.Logic()}] })
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot learn what has run in %s: %w", asked.Name, err)
		}
	}
	if len(unproven) == 0 {
		return nil
	}
	const listed = 10
	var names []string
	for _, j := range unproven[:min(len(unproven), listed)] {
		names = append(names, j.Address())
	}
	if len(unproven) > listed {
		names = append(names, fmt.Sprintf("and %d more", len(unproven)-listed))
	}
	return fmt.Errorf("%s takes only what has run successfully in %s, and this version of %s has not\nApply it there first, or name only what has run. A run that began with another version, or found its batch applied, does not count: apply a new batch, or a --correction",
		e.Name, earlier.Name, strings.Join(names, ", "))
}
