package apply

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
	"github.com/partita-etl/partita/plan"
)

// rehearsing keeps a run whose targets are bound to other files from counting as its batch, or using up its keys.
func rehearsing(p *plan.Plan, options Options) (Options, error) {
	var bound, own []string
	for _, s := range p.Stages {
		if _, ok := p.Options.Bound[s.Address()]; ok && s.Role == "target" {
			bound = append(bound, s.Address())
		} else if s.Role == "target" {
			own = append(own, s.Address())
		}
	}
	why := p.Needs().Memory
	if why == "" || bound == nil {
		return options, nil
	} else if own != nil {
		return options, fmt.Errorf("%s, so bind all of its targets or none; %s is not bound", why, own[0])
	}
	options.Ledger = &database.Endpoint{URL: database.InMemory}
	return options, nil
}

func checkStart(h *plan.Header, needs plan.Needs, options Options) error {
	if err := checkLasting(needs.Memory, cmp.Or(options.Ledger, h.Ledger), h.Options); err != nil {
		return err
	}
	if options.Correction != "" && !needs.Batch {
		return fmt.Errorf("--correction is for a batch, and the %s %s has no batch block", h.Definition.Kind, h.Definition.Name)
	}
	if h.Batch == nil && h.Definition.Kind == "job" || h.Batch != nil && h.Batch.Key.Unknown { // no earlier run can supply them
		return requireValues(h)
	}
	return nil
}

func requireValues(h *plan.Header) error {
	var diags diag.List
	if plan.RequireValues(h.Needed, &diags); len(diags) > 0 {
		return &Refused{diags}
	}
	return nil
}

// openScratch tries a stated folder at once, so that a slip is not found only on the night that a job spills.
func openScratch(options Options, config *nodes.Config) (*scratch.Folder, error) {
	if options.Scratch != "" {
		folder := &scratch.Folder{Path: options.Scratch}
		return folder, folder.Check()
	}
	disks := config.ScratchFolders()
	if disks == nil {
		return scratch.InProject(options.Dir), nil
	}
	folder := &scratch.Folder{Path: disks[0], Others: disks[1:]}
	if err := folder.Check(); err != nil {
		return nil, fmt.Errorf("a scratch disk of %s: %w", config.Path, err)
	}
	return folder, nil
}
