package store

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/partita-etl/partita/engine/files"
)

// inMemory has the files /0, /1 and so on.
type inMemory struct {
	backend
	files   [][]byte
	fetched atomic.Int64

	cutAfter        int64 // each answer
	answers, closed atomic.Int64
}

func (m *inMemory) readRange(_ context.Context, path string, _ Stamp, buffer []byte, offset int64) error {
	number, err := strconv.Atoi(path[1:])
	m.fetched.Add(int64(copy(buffer, m.files[number][offset:])))
	return err
}

type answer struct {
	io.Reader
	closed *atomic.Int64
}

func (a answer) Close() error {
	a.closed.Add(1)
	return nil
}

func (m *inMemory) openRange(_ context.Context, path string, _ Stamp, offset, length int64) (io.ReadCloser, error) {
	number, err := strconv.Atoi(path[1:])
	m.answers.Add(1)
	return answer{io.NewSectionReader(bytes.NewReader(m.files[number]), offset, min(length, m.cutAfter)), &m.closed}, err
}

func objectsOf(t *testing.T, sizes ...int) (*inMemory, []*Object) {
	m, c, random := &inMemory{}, NewClient(Endpoint{}, nil, nil), rand.NewChaCha8([32]byte{})
	c.current = &connection{backend: m, address: &address{url: &url.URL{}}}
	var infos []Info
	for i, size := range sizes {
		m.files, infos = append(m.files, make([]byte, size)), append(infos, Info{Name: strconv.Itoa(i), Stamp: Stamp{Size: int64(size)}})
		_, _ = random.Read(m.files[i])
	}
	objects := c.Objects(t.Context(), infos...)
	objects[0].cache.blockBytes = 64
	return m, objects
}

func TestReadingForwardFetchesEachByteOnce(t *testing.T) {
	m, objects := objectsOf(t, 5000, 0, 1, 64, 0, 0, 65, 7, 7, 7, 3000, 0)
	for i, o := range objects {
		handle := o.Open(files.Forward)
		var got bytes.Buffer
		_, err := io.CopyBuffer(struct{ io.Writer }{&got}, io.NewSectionReader(handle, 0, 1<<20), make([]byte, 50))
		if _ = handle.Close(); err != nil || !bytes.Equal(got.Bytes(), m.files[i]) {
			t.Fatalf("file %d differs: %v", i, err)
		}
	}
	if fetched, kept := m.fetched.Load(), len(objects[0].cache.blocks); fetched != 8151 || kept != 0 {
		t.Errorf("%d bytes were fetched, and %d blocks are kept", fetched, kept)
	}
}

func TestSmallBlocksComeFromOneAnswerUntilItIsCut(t *testing.T) {
	for cutAfter, want := range map[int64]int64{1 << 20: 3, 10*64 + 5: 8 + 1 + 1} {
		m, objects := objectsOf(t, 80*64, 0, 65, 7)
		m.cutAfter, objects[0].cache.streams = cutAfter, true
		for i, o := range objects {
			handle := o.Open(files.Forward)
			got, err := io.ReadAll(io.NewSectionReader(handle, 0, 1<<20))
			if _ = handle.Close(); err != nil || !bytes.Equal(got, m.files[i]) {
				t.Fatalf("file %d differs: %v", i, err)
			}
		}
		if answers, closed := m.answers.Load(), m.closed.Load(); answers != want || closed != want {
			t.Errorf("of %d answers, %d were closed; want %d", answers, closed, want)
		}
	}
}

func TestNoBlockIsReusedWhileItIsRead(t *testing.T) {
	m, objects := objectsOf(t, 4000, 4000)
	var readers sync.WaitGroup
	for seed := range uint64(8) {
		readers.Go(func() {
			random, handle, file := rand.New(rand.NewPCG(seed, 0)), objects[seed%2].Open(files.Forward), m.files[seed%2]
			for range 300 {
				got, at := make([]byte, random.IntN(500)), random.IntN(3500)
				if _, err := handle.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got, file[at:at+len(got)]) {
					t.Errorf("%d bytes at %d differ: %v", len(got), at, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestPartsAllowTheStatedSize(t *testing.T) {
	var total int64
	for number := 0; ; number++ {
		size, atOnce, err := new(multipart).shape(number, 3<<20)
		if err != nil {
			if number != 10000 || total>>30 != 484 {
				t.Errorf("%d parts hold %d GiB", number, total>>30)
			}
			return
		} else if total += int64(size); size < 5<<20 || atOnce < 1 {
			t.Fatalf("part %d has %d bytes, and %d go at once", number, size, atOnce)
		}
	}
}
