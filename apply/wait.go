package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/plan/sequence"
)

// A store is asked ever more seldom, since each look is a request.
const lookEvery, lookInStoreEvery = 200 * time.Millisecond, 10 * time.Second

// waitForFile outlasts a connection that is lost, once the store has answered at all.
func waitForFile(ctx context.Context, vault *secret.Vault, spec *sequence.Wait, log func(string)) (*sequence.Outcome, error) {
	shelf := intake.Shelf{Store: spec.Store, Pool: &store.Pool{Vault: vault}}
	defer shelf.Pool.Close()
	for pause, first := lookEvery, true; ; first = false {
		found, err := shelf.Present(ctx, spec.Path.Value)
		if _, passing := errors.AsType[*fault.Passing](err); passing && !first {
			log(err.Error())
		} else if err != nil || len(found) == 0 == spec.Disappears() {
			return &sequence.Outcome{Status: sequence.OK, Output: strings.Join(slices.Sorted(maps.Keys(found)), "\n")}, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
		if spec.Store != nil {
			pause = min(pause+pause/2, lookInStoreEvery)
		}
	}
}
