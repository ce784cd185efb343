package dataset

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/schema"
)

// FuzzOpen changes a descriptor and its list of stripes, whose checksum it keeps right.
func FuzzOpen(f *testing.F) {
	path := filepath.Join(f.TempDir(), "set")
	must := func(t testing.TB, err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(f, os.Mkdir(Folder(path), 0o777))
	layout := &Layout{Kind: Files, Columns: ColumnsOf([]schema.Field{{Name: "n", Type: schema.DecimalOf(5, 2)}})}
	w := NewWriter(layout, func(name string) (io.Writer, error) {
		file, err := os.Create(filepath.Join(Folder(path), name))
		f.Cleanup(func() { _ = file.Close() })
		return file, err
	})
	w.id = "AAAAAAAAAAAA"
	const lines = "1.00\n2.50\n"
	_, err := w.Write(append((&stripe{Rows: 2, Head: int64(len(lines)), Checksum: xxh3.HashString(lines)}).bytes(), lines...))
	written, finishErr := w.Finish(nil)
	must(f, cmp.Or(err, finishErr))
	text, err := written.Encode()
	must(f, err)
	f.Add(text, w.stripes)
	f.Fuzz(func(t *testing.T, text, list []byte) {
		d, err := parse(text)
		if err != nil {
			return
		}
		for i := range d.Segments {
			d.Segments[i].Stripes.Bytes, d.Segments[i].Stripes.Checksum = int64(len(list)), xxh3.Hash(list)
		}
		text, err = d.Encode()
		must(t, cmp.Or(err, os.WriteFile(path, text, 0o666), os.WriteFile(filepath.Join(Folder(path), w.id+".stripes"), list, 0o666)))
		if set, err := Open("set", path); err == nil {
			defer set.Close()
			if set.Check(t.Context()) == nil && set.Serves(&set.Layout) != nil {
				t.Error("a set that is whole does not serve its own layout")
			}
		}
	})
}
