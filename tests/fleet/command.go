package fleet

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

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
	command := exec.CommandContext(t.Context(), own, args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

// Running is a command that has been started.
type Running struct {
	*exec.Cmd
	Out, Err Output
}

// Output can be read while it is written.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await returns once it has a text.
func (o *Output) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "it says "+text, func() bool { return strings.Contains(o.String(), text) })
}

// Start starts a command in a project.
func Start(t testing.TB, dir string, args ...string) *Running {
	r := &Running{Cmd: Command(t, append([]string{"-C", dir}, args...)...)}
	r.Stdout, r.Stderr = &r.Out, &r.Err
	harness.Must(t, r.Start())
	return r
}

// Kill ends it at once.
func (r *Running) Kill() { _, _ = r.Process.Kill(), r.Wait() }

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
