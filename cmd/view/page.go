package view

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/partita-etl/partita/schema/lazy"
)

// page is text on its way to a file, in colour if that is a terminal.
type page struct {
	bytes.Buffer
	out    *os.File
	colour bool
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func newPage(out *os.File) *page {
	return &page{out: out, colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
}

type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "1;33"
	cyan   style = "36"
)

// painted is text that may hold our own escape codes. Any plain string may be a user's.
type painted string

func (p *page) paint(s style, text string) painted {
	if text = printable(text); !p.colour || text == "" {
		return painted(text)
	}
	return painted("\x1b[" + string(s) + "m" + text + "\x1b[0m")
}

// printable keeps users' text from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *page) line(format string, args ...any) {
	for i, arg := range args {
		if text, plain := arg.(string); plain {
			args[i] = printable(text)
		}
	}
	p.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (p *page) heading(text string) { p.line("\n%s", p.paint(bold, text)) }

var escapeCode = lazy.Regexp("\x1b\\[[0-9;]*m")

// cells does not follow the locale, so that the same plan gives the same bytes.
var cells = runewidth.Condition{}

func width(text painted) int {
	return cells.StringWidth(escapeCode().ReplaceAllString(string(text), ""))
}

func plain(text string) painted { return painted(printable(text)) }

// table writes rows in aligned columns. Those at rightAligned hold numbers.
func (p *page) table(rows [][]painted, rightAligned ...int) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		var text painted
		for i, cell := range row {
			if padding := painted(strings.Repeat(" ", widths[i]-width(cell))); slices.Contains(rightAligned, i) {
				text += "  " + padding + cell
			} else {
				text += "  " + cell + padding
			}
		}
		p.line("%s", text)
	}
}

func (p *page) flush() error {
	_, err := p.WriteTo(p.out)
	return err
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
