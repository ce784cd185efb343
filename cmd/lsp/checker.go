package lsp

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/assist"
)

// findings is diagnostics by their file's URI.
type findings map[string][]protocol.Diagnostic

// checker keeps the editor's diagnostics current, for every project that has a file open.
// It checks the edited file's own jobs first, and gives up on the others as soon as there is a newer text.
type checker struct {
	*workspace
	conn *jsonrpc2.Conn

	published map[string]protocol.PublishDiagnosticsParams
	// selfContained is the files to whose diagnostics no other file's jobs added, when last checked. Any other's would flicker.
	selfContained map[string]bool
}

func newChecker(w *workspace, conn *jsonrpc2.Conn) *checker {
	return &checker{w, conn, map[string]protocol.PublishDiagnosticsParams{}, map[string]bool{}}
}

func (c *checker) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
			c.check(ctx, c.snapshot())
		}
	}
}

func (c *checker) check(ctx context.Context, s snapshot) {
	current := func(*lang.Definition) bool { return len(c.changed) == 0 && ctx.Err() == nil }
	early, all := 0, findings{}
	for i, r := range s.reviews() {
		if i == 0 && r.first == s.edited {
			name := nameIn(r.Dir, s.edited.path)
			own := r.find(func(d *lang.Definition) bool { return d.Whole.Filename == name })[s.edited.uri]
			if early = len(own); c.selfContained[s.edited.uri] {
				c.publish(ctx, s, s.edited.uri, own)
			}
		}
		for uri, found := range r.find(current) {
			earlier := all[uri] // from another project that brings in the same module
			all[uri] = append(earlier, slices.DeleteFunc(found, func(d protocol.Diagnostic) bool {
				return slices.ContainsFunc(earlier, func(e protocol.Diagnostic) bool { return e.Range == d.Range && e.Message == d.Message })
			})...)
		}
		if !current(nil) {
			return
		}
	}
	if s.edited != nil {
		c.selfContained[s.edited.uri] = early == len(all[s.edited.uri])
	}
	// The open files come last, so that their new versions mark the end of a whole check.
	closed := slices.Concat(slices.Collect(maps.Keys(c.published)), slices.Collect(maps.Keys(all)))
	closed = slices.DeleteFunc(closed, func(uri string) bool { return s.documents[uri] != nil })
	for _, uri := range slices.AppendSeq(closed, maps.Keys(s.documents)) {
		c.publish(ctx, s, uri, all[uri])
	}
}

// publish sends a file's diagnostics, unless the editor has them already.
func (c *checker) publish(ctx context.Context, s snapshot, uri string, found []protocol.Diagnostic) {
	p := protocol.PublishDiagnosticsParams{URI: uri, Diagnostics: append([]protocol.Diagnostic{}, found...)}
	if d := s.documents[uri]; d != nil {
		p.Version = new(protocol.UInteger(d.version))
	}
	if !reflect.DeepEqual(p, c.published[uri]) {
		c.published[uri] = p
		_ = c.conn.Notify(ctx, protocol.ServerTextDocumentPublishDiagnostics, p) // a stream that fails ends the server
	}
}

// review is the checking of one project.
type review struct {
	*assist.Project
	snapshot snapshot
	first    *document // of those that are open in it, which gets what has no place of its own
	module   *lang.Module
	files    map[string]file
}

// reviews returns one for each project that has a file open, with the edited one first.
func (s snapshot) reviews() (reviews []*review) {
	open := slices.SortedFunc(maps.Values(s.documents), func(a, b *document) int { return strings.Compare(a.uri, b.uri) })
	for _, d := range slices.Insert(open, 0, s.edited) {
		if d == nil || filepath.Ext(d.path) != ".hcl" {
			continue
		}
		if root := s.rootOf(d.path); !slices.ContainsFunc(reviews, func(r *review) bool { return r.Dir == root }) {
			reviews = append(reviews, &review{Project: s.project(root), snapshot: s, first: d, files: map[string]file{}})
		}
	}
	return reviews
}

func (r *review) find(only func(*lang.Definition) bool) findings {
	diags, err := r.diagnose(only)
	found := findings{}
	if err != nil {
		found[r.first.uri] = []protocol.Diagnostic{{Severity: new(protocol.DiagnosticSeverityError), Source: new(sourceName), Message: err.Error()}}
	}
	for _, d := range diags {
		if at, ok := r.locate(d.Range); ok {
			found[at.URI] = append(found[at.URI], r.convert(d, at.Range, d.Notes))
			continue
		}
		// What is wrong inside the standard library is the doing of a use.
		at := protocol.Location{URI: r.first.uri}
		for _, note := range d.Notes {
			noted, _ := r.locate(note.Range)
			at = cmp.Or(noted, at)
		}
		found[at.URI] = append(found[at.URI], r.convert(d, at.Range, nil))
	}
	return found
}

func (r *review) diagnose(only func(*lang.Definition) bool) (_ diag.List, err error) {
	defer survive(&err)
	if r.module == nil {
		if r.module, err = r.Load(); err != nil {
			return nil, err
		}
	}
	return r.Check(r.module, only)
}

func (r *review) locate(at hcl.Range) (protocol.Location, bool) {
	f, known := r.files[at.Filename]
	if !known {
		text, isSource := r.module.Sources[at.Filename]
		if !isSource || strings.HasPrefix(at.Filename, lang.StdFolder) {
			return protocol.Location{}, false
		}
		f, _ = r.snapshot.file(r.Dir, at.Filename, text) // only the standard library's can fail
		r.files[at.Filename] = f
	}
	return protocol.Location{URI: f.uri, Range: f.span(assist.Span{From: at.Start.Byte, To: at.End.Byte})}, true
}

const sourceName = "partita"

func (r *review) convert(d *diag.Diagnostic, at protocol.Range, notes []diag.Note) protocol.Diagnostic {
	converted := protocol.Diagnostic{
		Range: at, Severity: new(protocol.DiagnosticSeverityError), Code: &protocol.IntegerOrString{Value: d.Code}, Source: new(sourceName),
		Message: strings.TrimSpace(d.Message + "\n" + d.Fix),
	}
	if d.Warning {
		converted.Severity = new(protocol.DiagnosticSeverityWarning)
	}
	for _, note := range notes {
		if place, ok := r.locate(note.Range); ok {
			converted.RelatedInformation = append(converted.RelatedInformation, protocol.DiagnosticRelatedInformation{Location: place, Message: note.Message})
		}
	}
	return converted
}
