package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Frame is what a target's file has besides the job's rows. The zero one is nothing.
type Frame struct {
	Packing        // settled by For
	Header  []byte // with its ending
	Ending  string // of a record; it is supplied where a file that is added to lacks its last
	Trailer []byte // as it is where there are no rows
	Length  int    // of every record in bytes, if only that tells them apart
}

const byteOrderMark = "\ufeff"

// write stores text. A compressed file gets a member even for none, since one of no bytes could not be read.
func (f *Frame) write(out io.Writer, plain string) error {
	stored, err := f.encode([]byte(plain))
	if err == nil && f.IsCompressed() {
		b := block{plain: stored}
		err = b.compress(f.Compression)
		stored = b.packed.Bytes()
	}
	if err == nil {
		_, err = out.Write(stored)
	}
	return err
}

// Start writes what comes before the rows of a new file.
func (f *Frame) Start(out io.Writer) error {
	if f.Encoding.IsMarked() {
		return f.write(out, byteOrderMark+string(f.Header))
	}
	return f.write(out, string(f.Header))
}

// Continue copies a file that rows are to be added to, once it has checked that they belong there.
func (f *Frame) Continue(out io.Writer, existing io.Reader) error {
	content, err := f.Compression.Decompress(io.TeeReader(existing, out))
	if err != nil {
		return fmt.Errorf("it cannot be read as %s: %w", f.Compression, err)
	}
	defer func() { _ = content.Close() }()
	window := 4*len(f.Header) + 64<<10
	reader := bufio.NewReaderSize(content, window)
	head, err := reader.Peek(window)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := f.checkHead(head); err != nil {
		return err
	}
	var last tail
	if size, err := reader.WriteTo(&last); err != nil {
		return err
	} else if f.Length > 0 && size%int64(f.Length) != 0 {
		return fmt.Errorf("its %d bytes are not whole records of %d", size, f.Length)
	}
	if len(last) == 0 || string(last) == f.stored(byteOrderMark) {
		return f.write(out, string(f.Header))
	}
	if strings.HasSuffix(string(last), f.stored(strings.Replace(f.Ending, "\r\n", "\n", 1))) {
		return nil
	}
	return f.write(out, f.Ending)
}

// stored returns text as the file has it, or nothing if it cannot.
func (f *Frame) stored(plain string) string {
	encoded, err := f.encode([]byte(plain))
	if err != nil {
		return ""
	}
	return string(encoded)
}

func (f *Frame) checkHead(head []byte) error {
	mark := markOf(head)
	if f.Ending != "" && mark != "" && mark != f.stored(byteOrderMark) {
		return fmt.Errorf("its byte order mark says that it is not %s; set `encoding`", f.Encoding)
	}
	if head = head[len(mark):]; len(f.Header) == 0 || len(head) == 0 {
		return nil
	}
	header := strings.TrimSuffix(string(f.Header), f.Ending)
	rest, matches := bytes.CutPrefix(head, []byte(f.stored(header)))
	endings := []string{f.Ending}
	if strings.HasSuffix(f.Ending, "\n") {
		endings = []string{"\n", "\r\n", "\r\r\n"}
	}
	if matches && (len(rest) == 0 || slices.ContainsFunc(endings, func(e string) bool { return bytes.HasPrefix(rest, []byte(f.stored(e))) })) {
		return nil
	}
	return fmt.Errorf("its first line is not %s", header)
}

// tail keeps the last bytes that are written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 256
	*t = append(*t, p[max(len(p)-kept, 0):]...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}

// HasRows reports whether a file holds more than the frame, or cannot be read.
func (f *Frame) HasRows(file *File) bool {
	content, err := file.OpenBytes(cmp.Or(f.Compression, Uncompressed))
	if err != nil {
		return true
	}
	defer func() { _ = content.Close() }()
	own := int64(len(f.Header) + len(f.Trailer))
	n, err := io.Copy(io.Discard, io.LimitReader(Decode(content, f.Encoding), own+1))
	return err != nil || n > own
}
