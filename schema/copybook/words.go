package copybook

import (
	"slices"
	"strings"
	"unicode"

	"github.com/partita-etl/partita/schema/lazy"
)

// The columns of the fixed form, from 0.
const (
	indicatorColumn = 6
	rightMargin     = 72
)

// form is a way to find the code in a line.
type form struct {
	fixed  bool // it has a sequence area and an indicator
	margin bool // and what follows column 72 is no code
}

// line is a line's characters, with its tabs expanded.
type line struct {
	text    []rune
	columns []int // where each is in the source; only if there are tabs
}

func splitLines(source string) (lines []line) {
	source = strings.TrimRight(source, "\x1a")
	separator := "\n"
	if !strings.Contains(source, separator) {
		separator = "\r"
	}
	for text := range strings.SplitSeq(source, separator) {
		l := line{text: []rune(strings.TrimRightFunc(text, unicode.IsSpace))}
		if written := l.text; slices.Contains(written, '\t') {
			l.text = nil
			for column, r := range written {
				width := 1
				if r == '\t' {
					r, width = ' ', 8-len(l.text)%8
				}
				for range width {
					l.text, l.columns = append(l.text, r), append(l.columns, column)
				}
			}
		}
		if strings.HasPrefix(strings.TrimSpace(text), "*") {
			l.text = nil
		}
		lines = append(lines, l)
	}
	return lines
}

// codeInSequenceArea matches the first seven columns of a line that has a level and a name there, or that ends an entry.
var codeInSequenceArea = lazy.Regexp(`^\s*\d\d?\s+\pL|\.\s*$`)

// formsOf returns the forms that the lines may be in, the likeliest first. Read in a wrong one, they are no COBOL.
func formsOf(lines []line) []form {
	for _, l := range lines {
		if area := string(l.text[:min(len(l.text), indicatorColumn+1)]); !strings.HasSuffix(area, "*") && codeInSequenceArea().MatchString(area) {
			return []form{{}}
		}
	}
	return []form{{fixed: true, margin: true}, {fixed: true}, {}}
}

// word is a word, a literal with its quotes, or the full stop that ends an entry.
type word struct {
	Place
	text    string
	problem *Error // why the line has no more words
}

func (w word) is(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return strings.EqualFold(k, w.text) })
}

// scanner cuts lines into words.
type scanner struct {
	words []word
	quote rune   // that of an open literal
	open  []rune // the last word, while the next line may continue it
}

func (f form) words(lines []line) []word {
	var s scanner
	for i, l := range lines {
		text, from, continues := l.text, 0, false
		if f.margin {
			text = text[:min(len(text), rightMargin)]
		}
		if f.fixed && len(text) > indicatorColumn {
			switch indicator := text[indicatorColumn]; {
			case strings.ContainsRune("*/Dd$", indicator):
				continue
			case indicator != '-' && !unicode.IsSpace(indicator):
				at := Place{i + 1, indicatorColumn + 1, 1}
				return append(s.words, word{problem: at.wrong("Start the code in column 8.", "column 7 has %q, which marks neither a comment nor a continuation", indicator)})
			}
			continues = text[indicatorColumn] == '-'
		}
		if f.fixed {
			from = min(indicatorColumn+1, len(text))
		}
		for from < len(text) && unicode.IsSpace(text[from]) {
			from++
		}
		if from == len(text) || text[from] == '*' && !continues {
			continue
		}
		if !continues {
			s.endWord()
		} else if s.quote != 0 && text[from] == s.quote {
			from++
		}
		s.scan(line{text, l.columns}, i+1, from)
		for column := len(text); f.margin && s.quote != 0 && column < rightMargin; column++ {
			s.open = append(s.open, ' ')
		}
	}
	s.endWord()
	return s.words
}

func (s *scanner) scan(l line, number, from int) {
	for len(l.text) > from && unicode.IsSpace(l.text[len(l.text)-1]) {
		l.text = l.text[:len(l.text)-1]
	}
	for i := from; i < len(l.text); i++ {
		r := l.text[i]
		switch {
		case s.quote != 0:
			if r == s.quote {
				s.quote = 0
			}
		case r == '*' && i+1 < len(l.text) && l.text[i+1] == '>':
			return
		case unicode.IsSpace(r):
			s.endWord()
			continue
		case r == '\'' || r == '"':
			s.quote = r
		}
		if len(s.open) == 0 {
			column := i
			if l.columns != nil {
				column = l.columns[i]
			}
			s.words = append(s.words, word{Place: Place{Line: number, Column: column + 1}})
		}
		s.open = append(s.open, r)
	}
}

// endWord parts a word from the punctuation after it.
func (s *scanner) endWord() {
	if len(s.open) == 0 {
		return
	}
	last, text := s.words[len(s.words)-1], string(s.open)
	s.words, s.open = s.words[:len(s.words)-1], s.open[:0]
	text, stop := strings.CutSuffix(strings.TrimRight(text, ",;"), ".")
	last.text, last.Length = text, max(len([]rune(text)), 1)
	if s.quote != 0 {
		last.problem, s.quote = last.wrong("Close it, or continue it with a hyphen in column 7 of the next line.", "this literal is not closed"), 0
	}
	if last.is("EJECT", "SKIP1", "SKIP2", "SKIP3") { // they only shape a listing
		return
	}
	if text != "" {
		s.words = append(s.words, last)
		last.Column += last.Length
	}
	if stop {
		s.words = append(s.words, word{Place: Place{last.Line, last.Column, 1}, text: "."})
	}
}
