package view

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
)

const clearLine = "\r\x1b[K"

// ShowProgress keeps one line of a terminal up to date until stop is called. Elsewhere it shows nothing.
func ShowProgress(out *os.File, p *plan.Plan, progress *flow.Progress) (stop func()) {
	if !isTerminal(out) {
		return func() {}
	}
	start, done := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-done:
				_, _ = out.WriteString(clearLine)
				return
			case <-ticks:
				line := progressLine(p, progress, time.Since(start))
				if columns, _, err := term.GetSize(int(out.Fd())); err == nil && columns > 1 {
					line = cells.Truncate(line, columns-1, "")
				}
				_, _ = out.WriteString(clearLine + line)
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

func progressLine(p *plan.Plan, progress *flow.Progress, elapsed time.Duration) string {
	phase := progress.Phase.Load()
	percent := min(100*progress.UnitsDone.Load()/max(progress.Units.Load(), 1), 100)
	return fmt.Sprintf("%.1f s  phase %d of %d  %3d%%  %s from %s",
		elapsed.Seconds(), phase+1, len(p.Graph.Phases), percent, count(progress.Rows.Load(), "row"), p.Graph.Phases[phase].Root.Stage)
}
