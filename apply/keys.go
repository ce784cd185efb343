package apply

import (
	"cmp"
	"context"
	"fmt"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/schema"
)

// lock waits for the job's own lock, where it is a step, and for those of its stored keys and of what it consumes. They are taken in one order, so two jobs cannot deadlock.
func (j *jobRun) lock(ctx context.Context) (unlock func(), _ error) {
	var names []string
	if j.step.Path != "" {
		names = append(names, j.step.Job.String())
	}
	for _, name := range j.plan.StoredKeys() {
		names = append(names, "the stored keys "+name)
	}
	names = append(names, j.plan.Consumed()...)
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	for _, name := range names {
		release, err := j.Lock(ctx, name, func() { j.Log(j.step.Path, "waiting for "+name+", which another run or step has") })
		if release == nil {
			return unlock, cmp.Or(err, context.Cause(ctx))
		}
		held = append(held, release)
	}
	return unlock, nil
}

var keyType = schema.DecimalOf(schema.MaxPrecision, 0)

// takeKeys plans the job again, so that it goes on from its stored keys.
func (j *jobRun) takeKeys() (err error) {
	options := j.plan.Options
	options.HighestKeys, j.step.Job.Keys = map[string]schema.Int128{}, map[string]string{}
	for _, name := range j.plan.StoredKeys() {
		text, err := j.HighestKey(name)
		if j.audit != nil {
			text = j.audit.step.Job.Keys[name]
		}
		if err != nil {
			return err
		} else if text == "" {
			continue
		}
		highest, problem := schema.Parse(keyType, []byte(text))
		if problem != nil {
			return fmt.Errorf("the ledger's highest key of %s, %q, %w", name, text, problem)
		}
		options.HighestKeys[name], j.step.Job.Keys[name] = highest.Int, text
	}
	if len(options.HighestKeys) > 0 {
		j.plan, err = Replanned(&j.plan.Header, options, plan.Build)
	}
	return err
}

// highestKeys returns the last that the job gave out of each of its stored keys.
func (o *outcome) highestKeys() map[string]string {
	keys := map[string]string{}
	for _, s := range o.Stages {
		if highest := o.tallies[s.Address()].HighestKey; highest != nil {
			keys[s.StoredKeys] = schema.Format(keyType, schema.Value{Int: *highest})
		}
	}
	return keys
}
