package harness

import (
	"context"
	"io"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
)

// Running returns a function that runs a job in the engine alone, within 64 MiB, and keeps nothing. That is quick enough for fuzzing.
func Running(t testing.TB, dir, job string) func(context.Context) error {
	p, outputs := Plan(t, dir, job, Settings[0]), map[*flow.Node]io.Writer{}
	for _, s := range p.Stages {
		if s.File != nil {
			outputs[s.File.Node] = io.Discard
		}
	}
	return func(ctx context.Context) error {
		_, err := flow.Run(ctx, p.Graph, flow.Options{Partitions: 1, Dir: dir, Budget: memory.NewBudget(64 << 20), Outputs: outputs})
		return err
	}
}
