package deliver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/sequence"
)

// Command runs a step's program to its end. Its output is cut off just past MaxOutput.
func (c *Courier) Command(ctx context.Context, p Parcel, spec *sequence.Command) (*sequence.Outcome, error) {
	call, output, printed := spec.Call(), &head{}, &lineLogger{log: p.Log}
	ended, complaints, err := c.run(ctx, p, call, nil, io.MultiWriter(output, printed))
	if printed.flush(); err != nil {
		return nil, err
	}
	o := &sequence.Outcome{Status: sequence.OK, Code: ended.ExitCode(), Output: output.String()}
	failure := failureOf(call, ended, cmp.Or(complaints.last(1), printed.last(1)))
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

func failureOf(call *command.Call, ended *os.ProcessState, words string) error {
	return errors.New(strings.TrimSuffix(call.Words[0]+" ended with "+ended.String()+": "+words, ": "))
}

// run returns how a program ended, and its stderr. It fails if the program could not start, or was stopped.
func (c *Courier) run(ctx context.Context, p Parcel, call *command.Call, stdin io.Reader, stdout io.Writer) (*os.ProcessState, *lineLogger, error) {
	dir, path := files.Resolve(c.Vault.Root, call.Dir), call.Words[0]
	if filepath.Base(path) != path {
		path = files.Resolve(dir, path)
	}
	cmd := exec.CommandContext(ctx, path, call.Words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PARTITA_DELIVERY_ID="+p.ID, "PARTITA_RUN="+strconv.FormatInt(c.Run, 10), "PARTITA_STEP="+string(p.Path))
	for _, variable := range call.Env {
		value, err := c.fill(variable.Value, nil)
		if err != nil {
			return nil, nil, err
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+value)
	}
	complaints := &lineLogger{log: p.Log}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, complaints
	err := c.runInGroup(cmd)
	if complaints.flush(); ctx.Err() != nil && err != nil {
		return nil, nil, context.Cause(ctx)
	} else if cmd.ProcessState == nil {
		if missing, ok := errors.AsType[*exec.Error](err); ok {
			err = missing.Err
		}
		return nil, nil, fmt.Errorf("cannot run %s: %w", call.Words[0], files.Cause(err))
	}
	return cmd.ProcessState, complaints, nil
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
	tail  []string
}

// last returns up to so many lines.
func (l *lineLogger) last(n int) string { return strings.Join(l.tail[max(len(l.tail)-n, 0):], "\n") }

const (
	loggedLines = 1000
	keptLines   = 10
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
	l.tail = append(l.tail[max(len(l.tail)+1-keptLines, 0):], text)
	if l.lines++; l.lines <= loggedLines {
		l.log("| " + text)
	} else if l.lines == loggedLines+1 {
		l.log("| (the rest is not logged)")
	}
}
