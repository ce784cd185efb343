package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

// caret marks the cursor in a test's text.
const caret = "‸"

// editor is a client, with a server in this process.
type editor struct {
	testing.TB
	dir      string
	conn     *jsonrpc2.Conn
	ended    chan error
	versions map[string]int

	mu          sync.Mutex
	diagnostics map[string]published // by file name
	arrived     chan struct{}
}

type published struct {
	URI         string
	Version     int
	Diagnostics []struct {
		Range              protocol.Range
		Severity           int
		Code, Message      string
		RelatedInformation []protocol.DiagnosticRelatedInformation
	}
}

type object = map[string]any

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("(-want +got)\n%s", difference)
	}
}

// connect starts a server on a folder with some files, each a name and then a text.
func connect(t testing.TB, options Options, files ...string) *editor {
	e := &editor{TB: t, dir: filepath.Join(t.TempDir(), "a project, 100% ü"), ended: make(chan error, 1), versions: map[string]int{}, diagnostics: map[string]published{}, arrived: make(chan struct{}, 1)}
	must(t, os.Mkdir(e.dir, 0o777))
	for pair := range slices.Chunk(files, 2) {
		e.write(pair[0], pair[1])
	}
	near, far := net.Pipe()
	options.Log, options.LookupEnv = io.Discard, os.LookupEnv
	go func() { e.ended <- Serve(t.Context(), far, options) }()
	e.conn = jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(near, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.HandlerWithError(e.hear))
	t.Cleanup(func() { _ = e.conn.Close() })
	return e
}

func start(t testing.TB, files ...string) *editor {
	return connect(t, Options{}, files...).initialize()
}

func (e *editor) initialize() *editor {
	snippets := object{"textDocument": object{"completion": object{"completionItem": object{"snippetSupport": true}}}}
	e.call("initialize", object{"rootUri": fileURI(e.dir), "capabilities": snippets}, nil)
	e.notify("initialized", object{})
	return e
}

func (e *editor) hear(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
	var p published
	err := json.Unmarshal(*r.Params, &p)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.diagnostics[e.nameOf(p.URI)] = p
	select {
	case e.arrived <- struct{}{}:
	default:
	}
	return nil, err
}

func (e *editor) write(name, text string) {
	path := filepath.Join(e.dir, name)
	must(e, os.MkdirAll(filepath.Dir(path), 0o777))
	must(e, os.WriteFile(path, []byte(text), 0o666))
}

func (e *editor) uri(name string) string   { return fileURI(filepath.Join(e.dir, name)) }
func (e *editor) nameOf(uri string) string { return nameIn(e.dir, pathOf(uri)) }

func (e *editor) call(method string, params, result any) {
	e.Helper()
	must(e, e.conn.Call(e.Context(), method, params, result))
}

func (e *editor) notify(method string, params any) {
	must(e, e.conn.Notify(e.Context(), method, params))
}

// edit gives a buffer a text, and returns the place of its caret.
func (e *editor) edit(name, text string) object {
	before, after, _ := strings.Cut(text, caret)
	e.versions[name]++
	document := object{"uri": e.uri(name), "version": e.versions[name]}
	if e.versions[name] == 1 {
		document["text"] = before + after
		e.notify("textDocument/didOpen", object{"textDocument": document})
	} else {
		e.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": []object{{"text": before + after}}})
	}
	line := before[strings.LastIndex(before, "\n")+1:]
	return object{"textDocument": object{"uri": e.uri(name)}, "position": object{"line": strings.Count(before, "\n"), "character": len(utf16.Encode([]rune(line)))}}
}

func (e *editor) close(name string) {
	delete(e.versions, name)
	e.notify("textDocument/didClose", object{"textDocument": object{"uri": e.uri(name)}})
}

// await waits for the diagnostics to pass a test.
func (e *editor) await(holds func() bool) bool {
	for timeout := time.After(30 * time.Second); ; {
		e.mu.Lock()
		held := holds()
		e.mu.Unlock()
		if held {
			return true
		}
		select {
		case <-e.arrived:
		case <-timeout:
			return false
		}
	}
}

// checked returns a buffer's diagnostics, once they are of its present text.
func (e *editor) checked(name string) (p published) {
	e.Helper()
	if !e.await(func() bool { p = e.diagnostics[name]; return p.Version == e.versions[name] }) {
		e.Fatalf("%s was not checked", name)
	}
	return p
}

// shows waits until these are all the diagnostics, each as FILE:LINE:FROM-TO CODE, with numbers from 0.
func (e *editor) shows(want ...string) {
	e.Helper()
	var got []string
	e.await(func() bool {
		got = nil
		for _, name := range slices.Sorted(maps.Keys(e.diagnostics)) {
			for _, d := range e.diagnostics[name].Diagnostics {
				got = append(got, fmt.Sprintf("%s:%s %s", name, brief(d.Range), d.Code))
			}
		}
		for name, version := range e.versions {
			if e.diagnostics[name].Version != version {
				got = append(got, name+" is unchecked")
			}
		}
		return slices.Equal(want, got)
	})
	equal(e, want, got)
}

func brief(r protocol.Range) string {
	return fmt.Sprintf("%d:%d-%d", r.Start.Line, r.Start.Character, r.End.Character)
}

type item struct {
	Label, Detail string
	TextEdit      protocol.TextEdit
	Documentation protocol.MarkupContent
}

func (e *editor) complete(name, text string) (items []item) {
	e.Helper()
	e.call("textDocument/completion", e.edit(name, text), &items)
	return items
}

func (e *editor) hover(text string) string {
	var hover struct{ Contents protocol.MarkupContent }
	e.call("textDocument/hover", e.edit("main.hcl", text), &hover)
	return hover.Contents.Value
}

func (e *editor) define(text string) (at protocol.Location) {
	e.call("textDocument/definition", e.edit("main.hcl", text), &at)
	return at
}

// applied returns a text after some edits, which are in order.
func applied(text string, edits ...protocol.TextEdit) string {
	text = strings.Replace(text, caret, "", 1)
	for _, edit := range slices.Backward(edits) {
		from, to := edit.Range.IndexesIn(text)
		text = text[:from] + edit.NewText + text[to:]
	}
	return text
}
