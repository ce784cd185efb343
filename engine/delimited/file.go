package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
)

// file is one input file. It is open from its first chunk to its last.
type file struct {
	*tabular.File
	*layout
	copied bool         // the handle is that of a UTF-8 copy
	unread atomic.Int64 // chunks
}

func (f *file) open(s *Source) (err error) {
	if err := f.Open(); err != nil {
		return err
	}
	for want := int64(16 << 10); ; want *= 8 {
		head := make([]byte, min(want, f.Size))
		if err := f.Fill(head, 0); err != nil {
			return err
		}
		if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
			if err := f.transcode(); err != nil {
				return fmt.Errorf("cannot convert %s from UTF-16: %w", f.Name, files.Cause(err))
			}
			continue
		}
		if bytes.Count(head[:min(len(head), 8)], []byte{0}) >= 3 {
			return fmt.Errorf("%s is not UTF-8 text: it starts with zero bytes, as binary files and UTF-16 without a byte order mark do; save it as UTF-8", f.Name)
		}
		switch f.layout, err = s.layoutOf(head, want >= f.Size); {
		case err == nil:
			return nil
		case !errors.Is(err, errNeedMore):
			return fmt.Errorf("%s: %w", f.Name, err)
		case want > MaxRecordBytes:
			return f.tooLong(1)
		}
	}
}

// transcode swaps the handle for a UTF-8 copy, which can be read in chunks.
func (f *file) transcode() error {
	original := f.Handle
	defer func() { _ = original.Close() }()
	copied, err := os.CreateTemp("", "partita-")
	if err != nil {
		return err
	}
	f.Handle, f.copied = copied, true
	_ = os.Remove(copied.Name()) // at once where the system allows, so that a killed run leaves nothing
	f.Size, err = io.Copy(copied, transform.NewReader(original, unicode.BOMOverride(transform.Nop)))
	return err
}

func (f *file) tooLong(line int64) error {
	return fmt.Errorf("%s line %d: the record is over 16 MiB, the limit; look for a quote that is never closed", f.Name, line)
}

// finish closes a file that has been read, and checks that it was one file throughout.
func (f *file) finish() error {
	f.close()
	return f.CheckUnchanged()
}

func (f *file) close() {
	handle := f.Handle
	if f.Close(); f.copied && handle != nil {
		_ = os.Remove(handle.Name())
	}
}
