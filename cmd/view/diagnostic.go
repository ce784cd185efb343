package view

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/lang/diag"
)

type jsonDiagnostic struct {
	Code      diag.Code `json:"code"`
	Severity  string    `json:"severity"`
	Message   string    `json:"message"`
	Fix       string    `json:"fix"`
	File      string    `json:"file,omitempty"`
	Line      int       `json:"line,omitempty"`
	Column    int       `json:"column,omitempty"`
	EndLine   int       `json:"end_line,omitempty"`
	EndColumn int       `json:"end_column,omitempty"`
}

func severity(d *diag.Diagnostic) (string, style) {
	if d.Warning {
		return "warning", yellow
	}
	return "error", red
}

func diagnosticJSON(d *diag.Diagnostic) jsonDiagnostic {
	level, _ := severity(d)
	at := d.Range
	return jsonDiagnostic{d.Code, level, d.Message, d.Fix, at.Filename, at.Start.Line, at.Start.Column, at.End.Line, at.End.Column}
}

func (p *page) diagnostic(d *diag.Diagnostic, sources map[string][]byte) {
	level, colour := severity(d)
	p.line("%s: %s", p.paint(colour, fmt.Sprintf("%s[%s]", level, d.Code)), p.paint(bold, d.Message))
	if source, found := sources[d.Range.Filename]; found {
		before, marked, after := excerpt(source, d.Range.Start.Byte, d.Range.End.Byte)
		if d.Code == diag.LiteralSecret { // the log must not repeat it
			marked, after = `"..."`, ""
		}
		number := fmt.Sprint(d.Range.Start.Line)
		margin := strings.Repeat(" ", len(number))
		p.line("  %s:%d:%d", d.Range.Filename, d.Range.Start.Line, d.Range.Start.Column)
		p.line("  %s %s", p.paint(dim, number+" |"), before+marked+after)
		p.line("  %s %s%s", p.paint(dim, margin+" |"), strings.Repeat(" ", width(plain(before))), p.paint(colour, strings.Repeat("^", max(width(plain(marked)), 1))))
	}
	if d.Fix != "" {
		p.line("  %s %s", p.paint(cyan, "fix:"), d.Fix)
	}
	p.line("")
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
