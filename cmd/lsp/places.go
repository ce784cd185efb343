package lsp

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/assist"
)

// pathOf returns "" for a URI that is not a file's.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || !strings.HasPrefix(u.Path, "/") {
		return ""
	}
	if share := filepath.FromSlash("//" + u.Host + u.Path); u.Host != "" && filepath.VolumeName(share) != "" {
		return filepath.Clean(share)
	} else if filepath.VolumeName(u.Path[1:]) != "" {
		return filepath.Clean(u.Path[1:])
	}
	return filepath.Clean(u.Path)
}

func fileURI(path string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	if share, ok := strings.CutPrefix(u.Path, "//"); ok {
		u.Host, u.Path, _ = strings.Cut(share, "/")
	}
	return u.String()
}

// lines turns a text's offsets into the protocol's positions, which count UTF-16 units, and back.
type lines struct {
	text   []byte
	starts []int
}

func linesOf(text []byte) lines {
	l := lines{text, []int{0}}
	for i, b := range text {
		if b == '\n' || b == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			l.starts = append(l.starts, i+1)
		}
	}
	return l
}

// line returns one with its ending.
func (l lines) line(n int) []byte {
	if n+1 < len(l.starts) {
		return l.text[l.starts[n]:l.starts[n+1]]
	}
	return l.text[l.starts[n]:]
}

func (l lines) position(offset int) protocol.Position {
	offset = min(max(offset, l.starts[0]), len(l.text))
	line := sort.SearchInts(l.starts, offset+1) - 1
	units := 0
	for _, r := range string(l.text[l.starts[line]:offset]) {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: protocol.UInteger(line), Character: protocol.UInteger(units)}
}

func (l lines) span(s assist.Span) protocol.Range {
	return protocol.Range{Start: l.position(s.From), End: l.position(max(s.From, s.To))}
}

// offset takes a position past the end of its line, or of the text, for that end.
func (l lines) offset(p protocol.Position) int {
	if uint64(p.Line) >= uint64(len(l.starts)) {
		return len(l.text)
	}
	line, at := bytes.TrimRight(l.line(int(p.Line)), "\r\n"), 0
	for left := int64(p.Character); left > 0 && at < len(line); {
		r, size := utf8.DecodeRune(line[at:])
		at, left = at+size, left-int64(utf16.RuneLen(r))
	}
	return l.starts[p.Line] + at
}

// file is one of a project's sources, as the editor can find it.
type file struct {
	uri string
	lines
}

func (s snapshot) file(root, name string, text []byte) (f file, err error) {
	path := filepath.Join(root, name)
	if own, inStd := strings.CutPrefix(name, lang.StdFolder+"/"); inStd {
		path, err = copyOfStd(own, text)
	}
	f = file{s.uriOf(path), linesOf(text)}
	if mark := "\ufeff"; s.documentAt(path) == nil && bytes.HasPrefix(text, []byte(mark)) {
		f.starts[0] = len(mark) // an editor does not count it
	}
	return f, err
}

// copyOfStd puts a file of the standard library, which is inside the program, where an editor can open it.
func copyOfStd(name string, text []byte) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "partita", "std", fmt.Sprintf("%.6x", sha256.Sum256(text)), name)
	if kept, _ := os.ReadFile(path); bytes.Equal(kept, text) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, files.Replace(path, text)
}
