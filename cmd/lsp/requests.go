package lsp

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/assist"
	"github.com/partita-etl/partita/schema/lazy"
)

// question is a request's place in its project.
type question struct {
	*assist.Project
	lines
	snapshot snapshot
	name     string
	offset   int
}

// questionAt returns nil for what is not an open file of HCL.
func (s *server) questionAt(p *protocol.TextDocumentPositionParams) *question {
	now := s.workspace.snapshot()
	d := now.documents[p.TextDocument.URI]
	if d == nil || filepath.Ext(d.path) != ".hcl" {
		return nil
	}
	root, text := now.rootOf(d.path), linesOf(d.text)
	return &question{now.project(root), text, now, nameIn(root, d.path), text.offset(p.Position)}
}

var itemKinds = map[diag.OptionKind]protocol.CompletionItemKind{
	diag.Word: protocol.CompletionItemKindEnumMember, diag.Column: protocol.CompletionItemKindField,
	diag.Link: protocol.CompletionItemKindReference, diag.Reference: protocol.CompletionItemKindVariable,
	diag.Attribute: protocol.CompletionItemKindProperty, diag.Block: protocol.CompletionItemKindStruct, diag.Function: protocol.CompletionItemKindFunction,
}

func (s *server) complete(p *protocol.TextDocumentPositionParams) ([]protocol.CompletionItem, error) {
	items, q := []protocol.CompletionItem{}, s.questionAt(p)
	if q == nil {
		return items, nil
	}
	completions, typed, err := q.Complete(q.name, q.offset)
	replaced := q.span(typed)
	for i, c := range completions {
		item := protocol.CompletionItem{Label: c.Text, Kind: new(itemKinds[c.Kind]), FilterText: &c.Name, SortText: new(fmt.Sprintf("%05d", i))}
		if c.Detail != "" {
			item.Detail = &c.Detail
		}
		if c.Doc != "" {
			item.Documentation = markdown(c.Doc)
		}
		switch text := &c.Text; {
		case c.Starts && c.Kind == diag.Attribute:
			*text += " = "
		case c.Starts && s.client.TextDocument.Completion.CompletionItem.SnippetSupport:
			*text, item.InsertTextFormat = blockSnippet(c.Option), new(protocol.InsertTextFormatSnippet)
		}
		item.TextEdit = protocol.TextEdit{Range: replaced, NewText: c.Text}
		items = append(items, item)
	}
	return items, err
}

func blockSnippet(block diag.Option) string {
	snippet := block.Name
	for i, label := range block.Labels {
		snippet += fmt.Sprintf(` "${%d:%s}"`, i+1, label)
	}
	return snippet + " {\n\t$0\n}"
}

// pageLink leads from one reference page to another, and so nowhere in an editor.
var pageLink = lazy.Regexp(`\[([^\]]*)\]\([a-z]*(\.md)?(#[\w-]*)?\)`)

func markdown(text string) protocol.MarkupContent {
	return protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: pageLink().ReplaceAllString(text, "$1")}
}

func (s *server) hover(p *protocol.TextDocumentPositionParams) (*protocol.Hover, error) {
	q := s.questionAt(p)
	if q == nil {
		return nil, nil
	}
	known, at, err := q.Describe(q.name, q.offset)
	if len(known) == 0 {
		return nil, err
	}
	var parts []string
	for _, o := range known {
		title := o.Name
		if o.Kind == diag.Function && o.Detail != "" { // a signature has the name in it
			title = o.Detail
		} else if o.Detail != "" {
			title += ": " + o.Detail
		}
		parts = append(parts, "```\n"+strings.Join(strings.Fields(title), " ")+"\n```\n\n"+o.Doc)
	}
	return &protocol.Hover{Contents: markdown(strings.Join(parts, "\n\n")), Range: new(q.span(at))}, err
}

func (s *server) define(p *protocol.TextDocumentPositionParams) (*protocol.Location, error) {
	q := s.questionAt(p)
	if q == nil {
		return nil, nil
	}
	place, err := q.Definition(q.name, q.offset)
	if place == nil {
		return nil, err
	}
	f, err := q.snapshot.file(q.Dir, place.Name, place.Text)
	return &protocol.Location{URI: f.uri, Range: f.span(place.Span)}, err
}

// format replaces only the lines that change, so that marks and folds on the others stay.
func (s *server) format(p *struct {
	TextDocument protocol.TextDocumentIdentifier
}) ([]protocol.TextEdit, error) {
	edits, d := []protocol.TextEdit{}, s.workspace.snapshot().documents[p.TextDocument.URI]
	if d == nil {
		return edits, nil
	}
	before, after := linesOf(d.text), linesOf(lang.FormatFile(d.uri, d.text, new(diag.List)))
	if len(before.starts) != len(after.starts) {
		return append(edits, protocol.TextEdit{Range: before.span(assist.Span{To: len(d.text)}), NewText: string(after.text)}), nil
	}
	for n, start := range before.starts {
		if old, formatted := before.line(n), after.line(n); !bytes.Equal(old, formatted) {
			edits = append(edits, protocol.TextEdit{Range: before.span(assist.Span{From: start, To: start + len(old)}), NewText: string(formatted)})
		}
	}
	return edits, nil
}
