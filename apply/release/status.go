package release

import (
	"context"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// Standing is what one environment runs.
type Standing struct {
	Environment string `json:"environment"`
	From        string `json:"promoted_from,omitempty"`
	Releases    []Pin  `json:"releases"` // none for the working tree
	Units       []Unit `json:"units"`
	Unknown     string `json:"ledger_error,omitempty"` // why it is not known what has run
}

// Unit is one job or sequence there.
type Unit struct {
	Name    string      `json:"name"`
	Logic   string      `json:"logic"`
	Proven  bool        `json:"has_succeeded"` // there, with this logic
	LastRun *ledger.Run `json:"last_run,omitempty"`
}

// Status returns what each environment runs. A ledger that is out of reach leaves only its own part unknown.
func Status(ctx context.Context, working *lang.Module, options plan.Options) ([]Standing, error) {
	all := []Standing{}
	for _, options.Environment = range working.Environments.All {
		d, err := Of(ctx, working, options.Dir, options.Environment)
		if err != nil {
			return nil, err
		}
		s := Standing{Environment: options.Environment.Name, From: options.Environment.PromotedFrom.Value, Releases: append([]Pin{}, d.Pins...), Units: []Unit{}}
		for _, j := range d.Runnables() {
			s.Units = append(s.Units, Unit{Name: j.Address(), Logic: j.Logic()})
		}
		if err := apply.WithLedger(ctx, working, options, "", s.addRuns); err != nil {
			s.Unknown = err.Error()
		}
		all = append(all, s)
	}
	return all, nil
}

func (s *Standing) addRuns(l *ledger.Ledger) error {
	proven, err := l.Proven()
	if err != nil {
		return err
	}
	latest, err := l.Latest()
	for i, u := range s.Units {
		s.Units[i].Proven, s.Units[i].LastRun = proven[ledger.Logic{Name: u.Name, Digest: u.Logic}], latest[u.Name]
	}
	return err
}
