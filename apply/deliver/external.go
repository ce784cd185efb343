package deliver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/stage"
)

// Pipe runs a stage's program, and fails, with the end of its stderr, unless it succeeds.
func (c *Courier) Pipe(ctx context.Context, p Parcel, call *command.Call, stdin io.Reader, stdout io.Writer) error {
	ended, complaints, err := c.run(ctx, p, call, stdin, stdout)
	if err != nil || slices.Contains(call.OKCodes, ended.ExitCode()) {
		return err
	}
	if err = failureOf(call, ended, complaints.last(keptLines)); ended.ExitCode() == command.TemporaryFailure {
		return fault.Temporary(err)
	}
	return err
}

// feed runs a target's program. Its input is a file, since a pipe would seem to end early if this process were killed.
func (c *Courier) feed(ctx context.Context, p Parcel, call *command.Call, rows *os.File) error {
	printed := &lineLogger{log: p.Log}
	defer printed.flush()
	if err := c.Pipe(ctx, p, call, rows, printed); err != nil {
		return err
	}
	// One that opens /dev/stdin has an offset of its own, so nothing can be told from zero.
	read, err := rows.Seek(0, io.SeekCurrent)
	size, endErr := rows.Seek(0, io.SeekEnd)
	if err == nil && endErr == nil && read > 0 && read < size {
		return fmt.Errorf("%s ended after reading only %d of the %d bytes of its rows", call.Words[0], read, size)
	}
	return nil
}

// Source returns the attachment of a source that reads a program's output. The program starts when that is first read.
func (c *Courier) Source(ctx context.Context, p Parcel, s *stage.Stage) tabular.Pinned {
	return tabular.Pinned{Files: []*tabular.File{tabular.Piped(s.Source.Files.Path, func() (io.ReadCloser, error) {
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		o := &output{pipe: reader, ended: make(chan struct{})}
		o.ctx, o.stop = context.WithCancel(ctx)
		context.AfterFunc(o.ctx, func() { _ = reader.Close() })
		go func() {
			defer close(o.ended)
			o.err = errors.Join(c.Pipe(o.ctx, p, s.Program, nil, writer), writer.Close())
		}()
		return o, nil
	})}}
}

// output is what a running program prints. It ends well only if the program does.
type output struct {
	pipe  *os.File
	ctx   context.Context
	stop  context.CancelFunc
	ended chan struct{}
	err   error
}

func (o *output) Read(p []byte) (int, error) {
	n, err := o.pipe.Read(p)
	if err == nil {
		return n, nil
	} else if o.ctx.Err() != nil {
		return n, context.Cause(o.ctx)
	}
	if errors.Is(err, io.EOF) {
		if <-o.ended; o.err != nil {
			return n, o.err
		}
	}
	return n, err
}

func (o *output) Close() error {
	o.stop()
	<-o.ended
	return nil
}
