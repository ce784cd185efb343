package deliver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/sequence"
)

// Command runs a program to its end. Its output is cut off just past MaxOutput.
func (c *Courier) Command(ctx context.Context, p Parcel, spec *sequence.Command) (*sequence.Outcome, error) {
	words := spec.Run.Items
	if spec.Shell.Set {
		words = []string{"sh", "-ec", spec.Shell.Text}
	}
	dir := files.Resolve(c.Vault.Root, spec.Dir.Value)
	program := words[0]
	if filepath.Base(program) != program {
		program = files.Resolve(dir, program)
	}
	cmd := exec.CommandContext(ctx, program, words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PARTITA_DELIVERY_ID="+p.ID, "PARTITA_RUN="+strconv.FormatInt(c.Run, 10), "PARTITA_STEP="+string(p.Path))
	for i, name := range spec.Env.Names {
		value, err := c.fill(spec.Env.Values[i], nil)
		if err != nil {
			return nil, err
		}
		cmd.Env = append(cmd.Env, name.Name+"="+value)
	}
	output, printed, complaints := &head{}, &lineLogger{log: p.Log}, &lineLogger{log: p.Log}
	cmd.Stdout, cmd.Stderr = io.MultiWriter(output, printed), complaints
	err := c.runInGroup(cmd)
	printed.flush()
	complaints.flush()
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if cmd.ProcessState == nil {
		if missing, ok := errors.AsType[*exec.Error](err); ok {
			err = missing.Err
		}
		return nil, fmt.Errorf("cannot run %s: %w", words[0], files.Cause(err))
	}
	o := &sequence.Outcome{Status: sequence.OK, Code: cmd.ProcessState.ExitCode(), Output: output.String()}
	failure := errors.New(strings.TrimSuffix(words[0]+" ended with "+cmd.ProcessState.String()+": "+cmp.Or(complaints.last, printed.last), ": "))
	switch {
	case slices.Contains(spec.WarningCodes.Values, o.Code):
		o.Status = sequence.Warning
	case slices.Contains(spec.OKCodes.Values, o.Code):
	case slices.Contains(spec.RetryCodes.Values, o.Code):
		return o, fault.Temporary(failure)
	default:
		return o, failure
	}
	return o, nil
}

// lastWords is how long a program has between being asked to stop and being killed, and how long its output is awaited after its end.
const lastWords = 2 * time.Second

func (c *Courier) runInGroup(cmd *exec.Cmd) error {
	warden, err := c.warden()
	if err != nil {
		return err
	}
	cmd.WaitDelay = lastWords
	return warden.run(cmd)
}

// head keeps the start of what is written to it.
type head struct{ bytes.Buffer }

func (h *head) Write(p []byte) (int, error) {
	h.Buffer.Write(p[:min(len(p), MaxOutput+1-h.Len())])
	return len(p), nil
}

// lineLogger logs a program's first lines, and remembers its last.
type lineLogger struct {
	log   func(string)
	line  []byte
	lines int
	last  string
}

const (
	loggedLines = 1000
	longestLine = 64 << 10
)

func (l *lineLogger) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(l.line) <= longestLine {
			l.line = append(l.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lineLogger) flush() {
	text := string(bytes.TrimRight(l.line, "\r\n"))
	if l.line = l.line[:0]; text == "" {
		return
	} else if len(text) > longestLine { // a part of it might end in a part of a secret
		text = "(a line of over 64 KiB)"
	}
	if l.last, l.lines = text, l.lines+1; l.lines <= loggedLines {
		l.log("| " + text)
	} else if l.lines == loggedLines+1 {
		l.log("| (the rest is not logged)")
	}
}
