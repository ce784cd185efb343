package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// command is a program and its arguments.
type command []string

func (c command) with(args ...string) command { return slices.Concat(c, args) }

func (c command) run(dir string) (*os.ProcessState, error) {
	process := exec.CommandContext(context.Background(), c[0], c[1:]...)
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(c, " "), err, output)
	}
	return process.ProcessState, nil
}

type timing struct {
	seconds float64 // the median
	peak    int64   // resident MiB
}

// takeTurns times some commands. The first round warms the page cache and is checked, if check is set, but is not counted.
func (b *bench) takeTurns(dir string, check func() error, commands ...command) ([]timing, error) {
	timings, seconds := make([]timing, len(commands)), make([][]float64, len(commands))
	for round := 0; round <= b.runs; round++ {
		for i, c := range commands {
			if round > 0 {
				if err := removeOutputs(dir); err != nil {
					return nil, err
				}
			}
			if b.beforeEach != nil {
				if err := b.beforeEach(); err != nil {
					return nil, err
				}
			}
			start := time.Now()
			state, err := c.run(dir)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				seconds[i], timings[i].peak = append(seconds[i], time.Since(start).Seconds()), max(timings[i].peak, peakMemory(state)>>20)
			}
		}
		if round == 0 && check != nil {
			if err := check(); err != nil {
				return nil, err
			}
		}
	}
	for i := range timings {
		timings[i].seconds = slices.Sorted(slices.Values(seconds[i]))[b.runs/2]
	}
	return timings, removeOutputs(dir)
}

// outputFolders has one for each program.
var outputFolders = []string{"partita", "duckdb", "polars"}

func removeOutputs(dir string) error {
	for _, folder := range outputFolders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			if err := os.Remove(filepath.Join(dir, folder, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
