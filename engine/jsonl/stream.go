// Package jsonl reads and writes JSON Lines: one JSON value on each line.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/partita-etl/partita/engine/tabular"
)

// Blanks is JSON's white space.
const Blanks = " \t\r\n"

// headBytes is how much of a file shows whether it has a value on each line.
const headBytes = 4 << 10

// OpenStream opens a file as UTF-8 with no byte order mark. It refuses JSON that is laid out in another way.
func OpenStream(f *tabular.File, packing tabular.Packing, rowsAreArrays bool) (*tabular.Stream, error) {
	text, err := f.OpenText(packing)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(text, headBytes)
	head, err := buffered.Peek(headBytes)
	if err == nil || errors.Is(err, io.EOF) {
		err = checkLayout(f.Name, head, rowsAreArrays)
	}
	if err != nil {
		return nil, errors.Join(err, text.Close())
	}
	return &tabular.Stream{
		ReadCloser: struct {
			io.Reader
			io.Closer
		}{buffered, text},
		Name: f.Name, Origin: f.Origin, Cut: tabular.CutLines, Advice: "JSON Lines has a line feed after each row",
	}, nil
}

func checkLayout(name string, head []byte, rowsAreArrays bool) error {
	first, rest, _ := bytes.Cut(bytes.TrimLeft(head, Blanks), []byte("\n"))
	first = bytes.TrimRight(first, Blanks)
	goesOn := len(rest) > 0 && bytes.ContainsAny(first[max(len(first)-1, 0):], "{[,")
	switch {
	case bytes.HasPrefix(first, []byte("[")) && (goesOn || !rowsAreArrays):
		return fmt.Errorf("%s starts with a JSON array, but JSON Lines has one object on each line; convert it, as `jq -c '.[]'` does", name)
	case bytes.HasPrefix(first, []byte("{")) && goesOn && (rest[0] != '{' || first[len(first)-1] == '['):
		return fmt.Errorf("%s is pretty-printed JSON, but JSON Lines has each object on one line; convert it, as `jq -c .` does", name)
	case bytes.Count(head[:min(len(head), 8)], []byte{0}) >= 3:
		return fmt.Errorf("%s is not UTF-8 text: it has zero bytes, as binary files and UTF-16 without a byte order mark do", name)
	}
	return nil
}

// Sight lists a source's files in their order, once their starts show that they are JSON Lines.
func (s *Source) Sight(root string) ([]*tabular.File, error) {
	files, err := s.Files(root)
	for i := 0; i < len(files) && err == nil; i++ {
		var stream *tabular.Stream
		if stream, err = OpenStream(files[i], s.Packing, s.Layout.AreArrays()); err == nil {
			err = stream.Close()
		}
	}
	return files, err
}
