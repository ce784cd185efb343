package apply

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/partita-etl/partita/engine/flow"
)

// DefaultMemory returns 70% of what the container or the machine has, or 0 if neither says.
var DefaultMemory = sync.OnceValue(func() int64 {
	machine, _ := memlimit.FromSystem()
	if container, err := memlimit.FromCgroup(); err == nil && (machine == 0 || container < machine) {
		machine = container
	}
	return int64(machine / 10 * 7)
})

// TuneRuntime sets the Go runtime up for a process whose one task is a run under a memory limit.
func TuneRuntime(memory int64, holdsRows bool) {
	// The workers keep every core busy, so what only waits on the disk needs threads of its own.
	runtime.GOMAXPROCS(flow.Cores + 2)
	if memory > 0 {
		debug.SetMemoryLimit(memory + memory/8 + 32<<20)
	}
	// A heap that grows with kept rows has little garbage, and each collection stops the workers in mid page fault.
	if debug.SetGCPercent(100); holdsRows {
		CollectSeldom()
	}
}

// CollectSeldom suits a process that keeps most of what it makes, such as a project's source and its plans.
func CollectSeldom() { debug.SetGCPercent(400) }
