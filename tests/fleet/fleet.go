// Package fleet runs a real Temporal server and worker processes for a test, and makes them fail.
package fleet

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/partita-etl/partita/tests/fleet/temporal"
	"github.com/partita-etl/partita/tests/harness"
)

// Timeout is how long its workers may be silent.
const Timeout = 3 * time.Second

// Fleet lasts as long as a test.
type Fleet struct {
	testing.TB
	Address string

	server *temporal.Server

	mu      sync.Mutex
	workers []*Worker
	lines   []Line
}

// Worker is one process.
type Worker struct {
	*exec.Cmd
	ended chan struct{}
}

// Line is one of a worker's log.
type Line struct {
	*Worker
	Text string
}

// New starts a server, and so many workers.
func New(t testing.TB, workers int) *Fleet {
	harness.Server(t, temporal.Variable)
	server, err := temporal.New(t.Context(), t.TempDir())
	harness.Must(t, err)
	f := &Fleet{TB: t, Address: server.Address, server: server}
	t.Cleanup(func() {
		for _, w := range f.Workers() {
			f.Kill(w)
		}
		server.Kill()
		for _, line := range f.lines[max(len(f.lines)-15, 0):] {
			if t.Failed() {
				t.Log(line.Process.Pid, line.Text)
			}
		}
	})
	for range workers {
		f.AddWorker()
	}
	return f
}

// RestartServer kills Temporal, and starts it on the same database.
func (f *Fleet) RestartServer() {
	f.server.Kill()
	harness.Must(f.TB, f.server.Start(f.Context()))
}

// Temporal runs its own command line against the server.
func (f *Fleet) Temporal(args ...string) string {
	out, err := temporal.Command(f.Context(), append(args, "--address", f.Address)...).CombinedOutput()
	if err != nil {
		f.Fatalf("temporal %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// AddWorker starts one, and waits until it serves.
func (f *Fleet) AddWorker(args ...string) *Worker {
	w, from := &Worker{Command(f.TB, append([]string{"worker", "--address", f.Address, "--verbose", "--memory", "1GiB"}, args...)...), make(chan struct{})}, f.Logged()
	log, err := w.StderrPipe()
	harness.Must(f.TB, err)
	harness.Must(f.TB, w.Start())
	f.mu.Lock()
	f.workers = append(f.workers, w)
	f.mu.Unlock()
	go func() {
		defer close(w.ended)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			f.mu.Lock()
			f.lines = append(f.lines, Line{w, lines.Text()})
			f.mu.Unlock()
		}
		_ = w.Wait() // it is killed
	}()
	f.Await(from, func(l Line) bool { return l.Worker == w && strings.Contains(l.Text, "msg=serving") })
	return w
}

// Workers returns those that have not been killed.
func (f *Fleet) Workers() []*Worker {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.workers)
}

// Kill gives a worker no chance to tidy up.
func (f *Fleet) Kill(w *Worker) {
	_ = w.Process.Kill() // it may have ended
	<-w.ended
	f.mu.Lock()
	defer f.mu.Unlock()
	f.workers = slices.DeleteFunc(f.workers, func(other *Worker) bool { return other == w })
}

// Signal sends one by its name, such as STOP or CONT.
func (f *Fleet) Signal(p *os.Process, name string) {
	harness.Must(f.TB, exec.CommandContext(f.Context(), "sh", "-c", fmt.Sprintf("kill -s %s %d", name, p.Pid)).Run())
}

// Logged returns how many lines the workers have logged.
func (f *Fleet) Logged() int { return len(f.Since(0)) }

// Since returns the lines after so many.
func (f *Fleet) Since(from int) []Line {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.lines[from:])
}

// Await returns the first wanted line after so many.
func (f *Fleet) Await(from int, wanted func(Line) bool) (found Line) {
	f.Helper()
	Eventually(f.TB, "a worker logs what is awaited", func() bool {
		lines := f.Since(from)
		if i := slices.IndexFunc(lines, wanted); i >= 0 {
			found = lines[i]
		}
		from += len(lines)
		return found.Worker != nil
	})
	return found
}

// Count returns how many of the lines after so many have a text.
func (f *Fleet) Count(from int, text string) (count int) {
	for _, line := range f.Since(from) {
		count += strings.Count(line.Text, text)
	}
	return count
}

// Saying returns what picks the lines that have a text.
func Saying(text string) func(Line) bool {
	return func(l Line) bool { return strings.Contains(l.Text, text) }
}

// Eventually waits for something that must come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond + time.Since(start)/50) {
		if time.Since(start) > 3*time.Minute {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

// Environment returns the block of one that has the cluster, with further settings of that.
func (f *Fleet) Environment(own string, settings ...string) string {
	return fmt.Sprintf("environment \"dev\" {\n%s\ncluster {\naddress = %q\ntimeout = %q\n%s\n}\n}\n", own, f.Address, Timeout, strings.Join(settings, "\n"))
}

// InS3 returns the settings of an exchange in a store.
func InS3(s *harness.Store) string {
	return fmt.Sprintf("exchange = %q\nexchange_password = secret(%q)", s.URL, s.Password)
}
