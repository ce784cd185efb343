package verify

import (
	"context"
	"errors"
	"io"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
)

// copyStored points the trials' sources that are in stores at copies on this machine, so that the engine and DuckDB read the same bytes.
func (o *Oracle) copyStored(ctx context.Context, dir string, trials []Trial) error {
	pool, copies := &store.Pool{Vault: &secret.Vault{Root: dir}}, map[string][]*tabular.File{}
	defer pool.Close()
	for _, t := range trials {
		for _, s := range t.Plan.Stages {
			if s.Source == nil || s.Source.Store == nil {
				continue
			}
			if copies[s.Address()] == nil {
				listed, err := intake.Shelf{Store: s.Source.Store, Pool: pool}.List(ctx, s.Source.Files.Path)
				for i := 0; i < len(listed) && err == nil; i++ {
					listed[i], err = o.copyOf(listed[i])
				}
				if copies[s.Address()] = listed; err != nil {
					return pool.Vault.RedactError(&flow.StageError{Stage: s.Address(), Err: err})
				}
			}
			s.Source.Files.Given = copies[s.Address()]
		}
	}
	return nil
}

func (o *Oracle) copyOf(f *tabular.File) (*tabular.File, error) {
	from, err := f.OpenBytes(tabular.Uncompressed)
	if err != nil {
		return nil, err
	}
	defer func() { _ = from.Close() }()
	to, err := o.newFile()
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Close()); err != nil {
		return nil, err
	}
	return tabular.Find(f.Name, to.Name())
}
