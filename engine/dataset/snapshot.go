package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
)

// Snapshot is a set as it was at one moment. All its files are open, so a later write or removal does not reach it.
type Snapshot struct {
	flow.Attached
	*Descriptor
	Name string // as the job says
	Text []byte // of the descriptor

	handles map[string]*os.File
	stripes []placed
}

// placed is a stripe with where it is.
type placed struct {
	stripe
	file   string
	offset int64
	before int64 // rows of the set
}

// Open returns the set at a path.
func Open(name, path string) (*Snapshot, error) {
	for {
		followed, err := filepath.EvalSymlinks(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, files.Cause(err))
		}
		s, err := open(name, followed, func(file string) string { return filepath.Join(Folder(followed), file) })
		if s == nil || !errors.Is(err, fs.ErrNotExist) {
			return s.unless(err)
		}
		// A writer may have replaced the descriptor, and removed its parts, since that was read.
		if _, now, _ := readDescriptor(followed); bytes.Equal(now, s.Text) {
			return s.unless(err)
		}
		s.Close()
	}
}

// OpenCopy is Open for a set whose descriptor and files are in places of their own.
func OpenCopy(name, descriptor string, paths map[string]string) (*Snapshot, error) {
	s, err := open(name, descriptor, func(file string) string { return paths[file] })
	return s.unless(err)
}

func (s *Snapshot) unless(err error) (*Snapshot, error) {
	if err == nil {
		return s, nil
	} else if s != nil {
		s.Close()
	}
	return nil, err
}

func open(name, descriptor string, pathOf func(file string) string) (_ *Snapshot, err error) {
	s := &Snapshot{Name: name, handles: map[string]*os.File{}}
	if s.Descriptor, s.Text, err = readDescriptor(descriptor); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	for _, f := range s.Files() {
		if s.handles[f.Name] != nil {
			return s, s.damaged(f.Name, errors.New("it is listed twice"))
		}
		handle, err := os.Open(pathOf(f.Name))
		if err != nil {
			return s, s.unreadable(f.Name, err)
		}
		s.handles[f.Name] = handle
		if info, err := handle.Stat(); err != nil {
			return s, s.unreadable(f.Name, err)
		} else if info.Size() != f.Bytes {
			return s, s.damaged(f.Name, fmt.Errorf("it has %d bytes, not %d", info.Size(), f.Bytes))
		}
	}
	var before int64
	for _, segment := range s.Segments {
		if before, err = s.placeStripes(segment, before); err != nil {
			return s, err
		}
	}
	return s, nil
}

var (
	errChecksum = errors.New("its checksum is wrong")
	errUnlisted = errors.New("it does not agree with the descriptor")
)

func (s *Snapshot) unreadable(file string, err error) error {
	return fmt.Errorf("cannot read %s, a part of %s: %w", file, s.Name, files.Cause(err))
}

func (s *Snapshot) damaged(file string, cause error) error {
	return fmt.Errorf("%s is damaged in its part %s: %w; write it again", s.Name, file, cause)
}

// placeStripes lists a segment's stripes, and returns the rows of the set so far.
func (s *Snapshot) placeStripes(segment Segment, before int64) (int64, error) {
	list, ends, rows := make([]byte, segment.Stripes.Bytes), make([]int64, len(segment.Parts)), make([]int64, len(segment.Parts))
	if err := s.readWhole(segment.Stripes, list); err != nil {
		return 0, err
	}
	for entry := range slices.Chunk(list, stripeBytes) {
		p := placed{stripe: stripeOf(entry), before: before}
		if !p.sound(len(segment.Parts)) {
			return 0, s.damaged(segment.Stripes.Name, errUnlisted)
		}
		p.file, p.offset = segment.Parts[p.Part].Name, segment.Parts[p.Part].Start+ends[p.Part]
		ends[p.Part], rows[p.Part], before = ends[p.Part]+p.Head+p.Body, rows[p.Part]+p.Rows, before+p.Rows
		s.stripes = append(s.stripes, p)
	}
	for i, part := range segment.Parts {
		if err := s.checkFrame(part, part.Start+ends[i], rows[i]); err != nil {
			return 0, err
		}
	}
	return before, nil
}

func (s *Snapshot) checkFrame(part Part, end, rows int64) error {
	if end > part.Bytes || rows != part.Rows {
		return s.damaged(part.Name, errUnlisted)
	}
	head, tail := make([]byte, part.Start), make([]byte, part.Bytes-end)
	if err := errors.Join(s.fill(part.Name, head, 0), s.fill(part.Name, tail, end)); err != nil {
		return err
	} else if s.frameChecksum(head, tail) != part.Checksum {
		return s.damaged(part.Name, errUnlisted)
	}
	return nil
}

func (s *Snapshot) fill(file string, buffer []byte, offset int64) error {
	switch _, err := s.handles[file].ReadAt(buffer, offset); {
	case errors.Is(err, io.EOF):
		return s.damaged(file, errors.New("it is cut short"))
	case err != nil:
		return s.unreadable(file, err)
	}
	return nil
}

// readWhole fills some buffers with a file that is no part.
func (s *Snapshot) readWhole(f File, buffers ...[]byte) error {
	hash, at := xxh3.New(), int64(0)
	for _, buffer := range buffers {
		if err := s.fill(f.Name, buffer, at); err != nil {
			return err
		}
		_, _ = hash.Write(buffer) // it cannot fail
		at += int64(len(buffer))
	}
	if at != f.Bytes || hash.Sum64() != f.Checksum {
		return s.damaged(f.Name, errChecksum)
	}
	return nil
}

// IndexBytes implements op.IndexLoader.
func (s *Snapshot) IndexBytes() int64 {
	if s.Index == nil {
		return 0
	}
	return s.Index.Bytes
}

// LoadIndex implements op.IndexLoader.
func (s *Snapshot) LoadIndex(head []byte, lay func() ([][]byte, error), check func() error) error {
	if err := s.fill(s.Index.Name, head, 0); err != nil {
		return err
	}
	rest, err := lay()
	if err == nil {
		if err := s.readWhole(*s.Index, append([][]byte{head}, rest...)...); err != nil {
			return err
		}
		err = check()
	}
	if err != nil {
		return s.damaged(s.Index.Name, err)
	}
	return nil
}

// Content returns the bytes of one of its Files.
func (s *Snapshot) Content(f File) io.Reader {
	return io.NewSectionReader(s.handles[f.Name], 0, f.Bytes)
}

// Close lets go of the files.
func (s *Snapshot) Close() {
	for _, handle := range s.handles {
		_ = handle.Close() // it was only read
	}
}
