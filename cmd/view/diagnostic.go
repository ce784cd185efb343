package view

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
)

type jsonDiagnostic struct {
	Code     diag.Code `json:"code"`
	Severity string    `json:"severity"`
	Message  string    `json:"message"`
	Fix      string    `json:"fix"`
	jsonPlace
	Notes []jsonNote `json:"notes,omitempty"`
}

type jsonNote struct {
	Message string `json:"message"`
	jsonPlace
}

type jsonPlace struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	EndColumn int    `json:"end_column,omitempty"`
}

func placeJSON(at hcl.Range) jsonPlace {
	return jsonPlace{at.Filename, at.Start.Line, at.Start.Column, at.End.Line, at.End.Column}
}

func severity(d *diag.Diagnostic) (string, style) {
	if d.Warning {
		return "warning", yellow
	}
	return "error", red
}

func diagnosticJSON(d *diag.Diagnostic) jsonDiagnostic {
	level, _ := severity(d)
	described := jsonDiagnostic{Code: d.Code, Severity: level, Message: d.Message, Fix: d.Fix, jsonPlace: placeJSON(d.Range)}
	for _, note := range d.Notes {
		described.Notes = append(described.Notes, jsonNote{note.Message, placeJSON(note.Range)})
	}
	return described
}

func (p *page) diagnostic(d *diag.Diagnostic, sources map[string][]byte) {
	level, colour := severity(d)
	p.line("%s: %s", p.paint(colour, fmt.Sprintf("%s[%s]", level, d.Code)), p.paint(bold, d.Message))
	secret := d.Code == diag.LiteralSecret // the log must not repeat it
	p.underline(d.Range, sources, colour, secret)
	for _, note := range d.Notes {
		if p.line("  %s %s", p.paint(cyan, "note:"), note.Message); secret {
			p.place(note.Range)
		} else {
			p.underline(note.Range, sources, cyan, false)
		}
	}
	if d.Fix != "" {
		p.line("  %s %s", p.paint(cyan, "fix:"), d.Fix)
	}
	p.line("")
}

func (p *page) place(at hcl.Range) { p.line("  %s:%d:%d", at.Filename, at.Start.Line, at.Start.Column) }

func (p *page) underline(at hcl.Range, sources map[string][]byte, colour style, secret bool) {
	source, found := sources[at.Filename]
	if !found {
		return
	}
	before, marked, after := excerpt(source, at.Start.Byte, at.End.Byte)
	if secret {
		marked, after = `"..."`, ""
	}
	number := fmt.Sprint(at.Start.Line)
	margin := strings.Repeat(" ", len(number))
	p.place(at)
	p.line("  %s %s", p.paint(dim, number+" |"), before+marked+after)
	p.line("  %s %s%s", p.paint(dim, margin+" |"), strings.Repeat(" ", width(plain(before))), p.paint(colour, strings.Repeat("^", max(width(plain(marked)), 1))))
}

// excerpt cuts the line that a range starts on into the parts before, in and after it.
func excerpt(source []byte, from, to int) (before, marked, after string) {
	from = min(from, len(source))
	start := bytes.LastIndexByte(source[:from], '\n') + 1
	rest, _, _ := bytes.Cut(source[from:], []byte("\n"))
	rest = bytes.TrimRight(rest, "\r")
	length := min(max(to-from, 0), len(rest))
	shown := strings.NewReplacer("\t", "    ", "\ufeff", "").Replace
	return shown(string(source[start:from])), shown(string(rest[:length])), shown(string(rest[length:]))
}
