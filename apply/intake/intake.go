// Package intake is what happens to a job's inputs before they are read: they are listed, held against a manifest, digested and saved.
// It also finds which of a batch's inputs have changed since.
package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// Intake is the inputs of one running of a job.
type Intake struct {
	Run     *ledger.Active
	Path    sequence.Path
	InBatch bool
	// Earlier is what the step read before, of which the saved inputs are read again. They are in the ledger From.
	Earlier []*ledger.Input
	From    *ledger.Ledger
	Stores  store.Pool

	Replays  bool // the step is being repeated for an audit
	Consumes bool // its messages will be acknowledged
	Log      func(text string)

	Taken    []*ledger.Input
	Consumed []*ledger.Consumed

	promised map[*stage.Stage]int64 // the rows that manifests and descriptors list
	open     []*os.File
	sets     []*dataset.Snapshot
	inboxes  []message.Inbox
	courier  *deliver.Courier
	mu       sync.Mutex
	digested map[*stage.Stage]*ledger.Input // queries, once all their rows have been read
}

func (in *Intake) root() string { return in.Run.Vault.Root }

// folder holds the saved copies while they are read. Its name is the step's own, so a resume clears what a kill left.
func (in *Intake) folder() string {
	return filepath.Join(in.root(), ".partita", "saved", files.NameFor(in.Run.Environment+" "+in.Run.Run.String()+" "+string(in.Path)))
}

// Take readies a source, and returns its attachment, if it needs one.
func (in *Intake) Take(ctx context.Context, s *stage.Stage, session *database.Session) (flow.Attachment, error) {
	record := &ledger.Input{Path: in.Path, Source: s.Address(), Taken: time.Now().UTC(), Saved: s.Source.Save}
	if in.promised == nil {
		in.promised = map[*stage.Stage]int64{}
	}
	var saved *ledger.Input
	if i := slices.IndexFunc(in.Earlier, func(e *ledger.Input) bool { return e.Source == record.Source && e.Saved }); i >= 0 && s.Source.Save {
		saved = in.Earlier[i]
	}
	switch unchecked := !in.InBatch && !s.Source.Save && s.Source.Manifest == ""; {
	case s.Source.Selection != nil:
		return in.takeQuery(ctx, s, session, record, saved)
	case s.Source.Messages != nil:
		return in.takeMessages(ctx, s, record, saved)
	case s.Source.Listing != nil:
		return in.takeListing(ctx, s.Source, record, saved)
	case s.Program != nil:
		return in.takeOutput(ctx, s, record, saved)
	case s.Source.Set != nil:
		return in.takeSet(s, record, saved)
	case s.Source.Files == nil || unchecked && s.Source.Store == nil:
		return nil, nil
	case unchecked:
		listed, err := in.shelfOf(s).List(ctx, s.Source.Files.Path)
		return tabular.Pinned{Files: listed}, err
	case saved != nil && saved.Query == nil:
		return in.restoreFiles(saved)
	}
	return in.takeFiles(ctx, s, record)
}

func (in *Intake) shelfOf(s *stage.Stage) Shelf { return Shelf{s.Source.Store, &in.Stores} }

func (in *Intake) takeFiles(ctx context.Context, s *stage.Stage, record *ledger.Input) (_ flow.Attachment, err error) {
	var m *manifest
	shelf := in.shelfOf(s)
	if s.Source.Manifest != "" {
		if m, err = readManifest(ctx, shelf, s.Source.Manifest); err != nil {
			return nil, err
		}
	}
	listed, err := shelf.List(ctx, s.Source.Files.Path)
	if err != nil {
		return nil, err
	}
	if record.Pattern, record.Store, record.Manifest = s.Source.Files.Path, s.Source.Store, s.Source.Manifest; m != nil {
		listed = slices.DeleteFunc(listed, func(f *tabular.File) bool { return shelf.locate(f.Name) == shelf.locate(m.name) })
	}
	if record.Files, err = digestFiles(ctx, shelf.readers(), listed); err != nil {
		return nil, err
	}
	if m != nil {
		if in.promised[s], err = m.check(ctx, record.Files); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(listed) && record.Saved; i++ {
		if record.Files[i].Copy, err = in.save(listed[i]); err != nil {
			return nil, err
		}
	}
	in.Taken = append(in.Taken, record)
	return tabular.Pinned{Files: listed}, nil
}

func (in *Intake) save(f *tabular.File) (string, error) {
	content, err := f.OpenBytes(tabular.Uncompressed)
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	return in.Run.Save(content)
}

func (in *Intake) restoreFiles(saved *ledger.Input) (pinned tabular.Pinned, _ error) {
	for _, f := range saved.Files {
		copied, err := in.copyOf(func(to io.Writer) error { return in.From.Restore(f.Copy, to) })
		if err != nil {
			return pinned, err
		}
		found, err := tabular.Find(f.Name, copied.Name())
		if err := errors.Join(err, copied.Close()); err != nil {
			return pinned, err
		}
		pinned.Files = append(pinned.Files, found)
	}
	return pinned, nil
}

// copyOf returns a private file, at its start, that write has filled.
func (in *Intake) copyOf(write func(io.Writer) error) (*os.File, error) {
	var file *os.File
	err := os.MkdirAll(in.folder(), 0o700)
	if err == nil {
		file, err = os.CreateTemp(in.folder(), "")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", in.folder(), files.Cause(err))
	}
	in.open = append(in.open, file)
	if err := write(file); err != nil {
		return nil, err
	}
	_, err = file.Seek(0, io.SeekStart)
	return file, err
}

func (in *Intake) takeQuery(ctx context.Context, s *stage.Stage, session *database.Session, record, saved *ledger.Input) (_ flow.Attachment, err error) {
	reading, query := &database.Reading{Session: session}, &ledger.InputQuery{Endpoint: s.Source.Endpoint, Selection: *s.Source.Selection}
	var copied *os.File
	switch record.Query = query; {
	case saved != nil && saved.Query != nil:
		reading.Saved, err = in.copyOf(func(to io.Writer) error { return in.From.Restore(saved.Query.Copy, to) })
	case record.Saved:
		copied, err = in.copyOf(func(to io.Writer) error {
			digest, err := query.Selection.Save(ctx, session, to)
			query.Digest = digest.String()
			return err
		})
		if err == nil {
			query.Copy, err = in.Run.Save(io.NewSectionReader(copied, 0, math.MaxInt64))
		}
		reading.Saved, in.Taken = copied, append(in.Taken, record)
	case in.InBatch && s.Source.Reference && !s.Source.Sparse:
		reading.Digested = func(digest *database.Digest) {
			in.mu.Lock()
			defer in.mu.Unlock()
			if in.digested == nil {
				in.digested = map[*stage.Stage]*ledger.Input{}
			}
			query.Digest, in.digested[s] = digest.String(), record
		}
	}
	return reading, err
}

// Digested returns the queries that the job has read to their ends.
func (in *Intake) Digested() (inputs []*ledger.Input) {
	for _, record := range in.digested {
		inputs = append(inputs, record)
	}
	return inputs
}

// CheckRows fails if a source read another number of rows than its manifest or its descriptor lists.
func (in *Intake) CheckRows(s *stage.Stage, read int64) error {
	if promised, listed := in.promised[s]; listed && promised != read && s.Source.Set != nil {
		return fmt.Errorf("%s has %d rows, but %d were read", s.Source.Files.Path, promised, read)
	} else if listed && promised != read {
		return fmt.Errorf("the manifest %s lists %d rows, but the files have %d", s.Source.Manifest, promised, read)
	}
	return nil
}

// Close ends the programs, gives back the messages that are not acknowledged, and removes the copies.
func (in *Intake) Close() {
	if in.courier != nil {
		in.courier.Close()
	}
	in.Stores.Close()
	for _, inbox := range in.inboxes {
		inbox.Close()
	}
	for _, set := range in.sets {
		set.Close()
	}
	for _, file := range in.open {
		_ = file.Close()
	}
	if in.open != nil {
		_ = os.RemoveAll(in.folder())
	}
}
