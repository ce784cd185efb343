package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// digestFiles reads each file as it was when it was listed. Its reader checks in turn that it has not changed since.
func digestFiles(ctx context.Context, readers int, listed []*tabular.File) ([]ledger.InputFile, error) {
	digests := make([]ledger.InputFile, len(listed))
	return digests, flow.Parallel(readers, len(listed), func(i int) error {
		f, hash := listed[i], sha256.New()
		if err := f.Open(); err != nil {
			return err
		}
		defer f.Close()
		buffer := make([]byte, min(f.Size, 256<<10))
		for at := int64(0); at < f.Size; at += int64(len(buffer)) {
			buffer = buffer[:min(int64(len(buffer)), f.Size-at)]
			if err := f.Fill(buffer, at); err != nil {
				return err
			} else if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			hash.Write(buffer)
		}
		digests[i] = ledger.InputFile{Name: f.Name, Size: f.Size, SHA256: hex.EncodeToString(hash.Sum(nil))}
		return f.CheckUnchanged()
	})
}
