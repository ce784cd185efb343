// Package fleet runs a real Temporal server and worker processes for a test, and makes them fail.
package fleet

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/partita-etl/partita/cmd/cli"
	"github.com/partita-etl/partita/tests/harness"
)

const asCommand = "PARTITA_TEST_AS_COMMAND"

// BeCommand is for the start of TestMain. It does not return in a process that Command has started.
func BeCommand() {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(nil))
	}
}

// Command returns partita's, not yet started.
func Command(t testing.TB, args ...string) *exec.Cmd {
	own, err := os.Executable()
	harness.Must(t, err)
	command := exec.Command(own, args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

// Timeout is how long its workers may be silent.
const Timeout = 3 * time.Second

// Fleet lasts as long as a test.
type Fleet struct {
	testing.TB
	Address string

	program, folder string
	server          *exec.Cmd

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
	f := &Fleet{TB: t, Address: "127.0.0.1:" + freePort(t), program: harness.Server(t, "PARTITA_TEST_TEMPORAL"), folder: t.TempDir()}
	t.Cleanup(func() {
		for _, w := range f.Workers() {
			f.Kill(w)
		}
		f.stopServer()
		for _, line := range f.lines[max(len(f.lines)-40, 0):] {
			if t.Failed() {
				t.Log(line.Process.Pid, line.Text)
			}
		}
	})
	f.startServer()
	for range workers {
		f.AddWorker()
	}
	return f
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	harness.Must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (f *Fleet) startServer() {
	host, port, _ := net.SplitHostPort(f.Address)
	f.server = exec.Command(f.program, "server", "start-dev", "--ip", host, "--port", port, "--headless", "--db-filename", filepath.Join(f.folder, "temporal.db"),
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF", "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	f.server.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	out, err := f.server.StdoutPipe()
	harness.Must(f.TB, err)
	harness.Must(f.TB, f.server.Start())
	if !bufio.NewScanner(out).Scan() { // it says nothing until it serves
		f.Fatal("Temporal did not start")
	}
}

func (f *Fleet) stopServer() { _, _ = f.server.Process.Kill(), f.server.Wait() }

// RestartServer kills Temporal, and starts it on the same database after a while.
func (f *Fleet) RestartServer(down time.Duration) {
	f.stopServer()
	time.Sleep(down)
	f.startServer()
}

// Temporal runs its own command line against the server.
func (f *Fleet) Temporal(args ...string) string {
	command := exec.Command(f.program, append(args, "--address", f.Address)...)
	command.Env = f.server.Env
	out, err := command.CombinedOutput()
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
	harness.Must(f.TB, exec.Command("sh", "-c", fmt.Sprintf("kill -s %s %d", name, p.Pid)).Run())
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

// Saying returns what picks the lines that have a text.
func Saying(text string) func(Line) bool {
	return func(l Line) bool { return strings.Contains(l.Text, text) }
}

// Eventually waits for something that must come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start, pause := time.Now(), time.Millisecond; !holds(); time.Sleep(pause) {
		if pause = time.Millisecond + time.Since(start)/50; time.Since(start) > 3*time.Minute {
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

// Running is a command that has been started.
type Running struct {
	*exec.Cmd
	Out, Err bytes.Buffer
}

// Start starts a command in a project.
func Start(t testing.TB, dir string, args ...string) *Running {
	r := &Running{Cmd: Command(t, append([]string{"-C", dir}, args...)...)}
	r.Stdout, r.Stderr = &r.Out, &r.Err
	harness.Must(t, r.Start())
	t.Cleanup(func() { _ = r.Process.Kill() }) // it has ended, as a rule
	return r
}

// Succeeds waits for it, and returns its output.
func (r *Running) Succeeds(t testing.TB) string {
	t.Helper()
	if err := r.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s%s", r.Args[1:], err, &r.Out, &r.Err)
	}
	return r.Out.String()
}

// Fails waits for it to end with some texts in its error.
func (r *Running) Fails(t testing.TB, texts ...string) {
	t.Helper()
	err := r.Wait()
	for _, text := range texts {
		if err == nil || !strings.Contains(r.Err.String(), text) {
			t.Fatalf("%v ended with %v, and should have failed with %q:\n%s", r.Args[1:], err, text, &r.Err)
		}
	}
}
