package intake

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan/stage"
)

// OpenSet returns the set that a source reads, if it is what the plan took it for.
func OpenSet(root string, s *stage.Source) (*dataset.Snapshot, error) {
	set, err := dataset.Open(s.Files.Path, files.Resolve(root, s.Files.Path))
	return asPlanned(s, set, err)
}

func asPlanned(s *stage.Source, set *dataset.Snapshot, err error) (*dataset.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	if err := set.Serves(s.Set); err != nil {
		set.Close()
		return nil, fmt.Errorf("%s is not as the plan has it: it %w; apply the job that writes it, or state on this source what the set has", set.Name, err)
	}
	return set, nil
}

// takeSet digests only the descriptor, which has the checksums of all the rest.
func (in *Intake) takeSet(s *stage.Stage, record, saved *ledger.Input) (_ flow.Attachment, err error) {
	var set *dataset.Snapshot
	restored := saved != nil && saved.Query == nil
	if restored {
		set, err = in.restoreSet(saved)
		set, err = asPlanned(s.Source, set, err)
	} else {
		set, err = OpenSet(in.root(), s.Source)
	}
	if err != nil {
		return nil, err
	}
	if in.sets, in.promised[s] = append(in.sets, set), set.Rows; restored || !in.InBatch && !record.Saved {
		return set.Attachment(), nil
	}
	digest := sha256.Sum256(set.Text)
	record.Pattern, record.Files = set.Name, []ledger.InputFile{{Name: set.Name, Size: int64(len(set.Text)), SHA256: hex.EncodeToString(digest[:])}}
	if record.Saved {
		err = in.saveSet(set, record)
	}
	in.Taken = append(in.Taken, record)
	return set.Attachment(), err
}

func (in *Intake) saveSet(set *dataset.Snapshot, record *ledger.Input) (err error) {
	if record.Files[0].Copy, err = in.Run.Save(bytes.NewReader(set.Text)); err != nil {
		return err
	}
	for _, f := range set.Files() {
		hash := sha256.New()
		name, err := in.Run.Save(io.TeeReader(set.Content(f), hash))
		if err != nil {
			return err
		}
		record.Files = append(record.Files, ledger.InputFile{Name: f.Name, Size: f.Bytes, SHA256: hex.EncodeToString(hash.Sum(nil)), Copy: name})
	}
	return nil
}

func (in *Intake) restoreSet(saved *ledger.Input) (*dataset.Snapshot, error) {
	restored, err := in.restoreFiles(saved)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, f := range restored.Files {
		paths[f.Name] = f.Path()
	}
	return dataset.OpenCopy(saved.Pattern, paths[saved.Pattern], paths)
}
