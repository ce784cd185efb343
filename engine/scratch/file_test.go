package scratch

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, f *File, records ...[]byte) (extents []Extent) {
	t.Helper()
	var buffer Buffer
	for _, record := range records {
		at, err := buffer.Add(record)
		must(t, err)
		extents = append(extents, at)
	}
	offset, err := f.Write(&buffer)
	must(t, err)
	for i, at := range extents {
		extents[i] = at.After(offset)
	}
	return extents
}

func newFile(ctx context.Context, t *testing.T) *File {
	f := InProject(t.TempDir()).NewFile(ctx.Err, &Usage{})
	t.Cleanup(f.Close)
	return f
}

func TestRecordsComeBackAndTakeLessRoom(t *testing.T) {
	f := newFile(t.Context(), t)
	records := [][]byte{bytes.Repeat([]byte("money "), 10_000), {}, []byte("one"), []byte("two")}
	for i, at := range append(write(t, f, records[:3]...), write(t, f, records[3])...) {
		got, err := f.Read(nil, at, new(Buffer))
		if must(t, err); !bytes.Equal(got, records[i]) {
			t.Errorf("record %d came back as %.20q", i, got)
		}
	}
	if written := f.usage.Bytes(); written == 0 || written > 1000 {
		t.Errorf("%d bytes were written", written)
	}
}

func TestAChangedByteIsNoticed(t *testing.T) {
	f := newFile(t.Context(), t)
	at := write(t, f, []byte("100.00"))[0]
	_, err := f.file.WriteAt([]byte("9"), int64(at.Size)-1)
	must(t, err)
	if got, err := f.Read(nil, at, new(Buffer)); err == nil || !strings.Contains(err.Error(), "other bytes than were written") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFilesArePrivateAndHaveNoName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file keeps its name until it is closed")
	}
	f := newFile(t.Context(), t)
	write(t, f, []byte("secret"))
	file, err := f.file.Stat()
	must(t, err)
	folder, err := os.Stat(f.folder.Path)
	must(t, err)
	entries, err := os.ReadDir(f.folder.Path)
	if must(t, err); file.Mode().Perm()&0o077 != 0 || folder.Mode().Perm()&0o077 != 0 || len(entries) > 0 {
		t.Errorf("the file is %v, and the folder is %v and holds %v", file.Mode(), folder.Mode(), entries)
	}
}

func TestSweepTakesOnlyScratchFiles(t *testing.T) {
	folder := &Folder{Path: t.TempDir()}
	for _, name := range []string{namePrefix + "LEFT", "notes.txt"} {
		must(t, os.WriteFile(filepath.Join(folder.Path, name), nil, 0o600))
	}
	folder.Sweep()
	if entries, _ := os.ReadDir(folder.Path); len(entries) != 1 || entries[0].Name() != "notes.txt" {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAStoppedRunReadsNoMore(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	f := newFile(ctx, t)
	at := write(t, f, []byte("row"))[0]
	stop()
	if _, err := f.Read(nil, at, new(Buffer)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
