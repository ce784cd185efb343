package assist

import (
	"slices"

	"github.com/partita-etl/partita/lang"
)

// draft is a file without the statements that cannot be parsed, and with all its blocks closed.
type draft struct {
	original []byte
	text     []byte
	copies   []copied
	question Span // in text
}

// copied is some of the original, and where it stands in the draft.
type copied struct {
	Span
	at int
}

// mender writes the drafts of one file.
type mender struct {
	text     []byte
	file     *statement
	comments []Span
	broken   map[*statement]bool
}

func newMender(text []byte) *mender {
	m := &mender{text: text, broken: map[*statement]bool{}}
	m.file, m.comments = outline(text)
	m.findBroken(m.file.body)
	return m
}

func parses(text string) bool {
	_, problems := lang.Parse("", []byte(text+"\n"))
	return len(problems) == 0
}

func (m *mender) findBroken(body []*statement) {
	for _, s := range body {
		switch {
		case s.form != unfinished && parses(s.in(m.text)):
		case s.form == block:
			m.broken[s] = !parses(s.head().in(m.text) + "}")
			m.findBroken(s.body)
		default:
			m.broken[s] = true
		}
	}
}

func (s *statement) head() Span { return Span{s.From, s.inner.From} }

// edit is a question to put in a draft.
type edit struct {
	within  *statement
	instead *statement // of this one, if any
	text    string
}

func (m *mender) draft(e edit) *draft {
	d := &draft{original: m.text}
	m.write(d, m.file, e)
	return d
}

func (m *mender) write(d *draft, b *statement, e edit) {
	written := map[string]bool{}
	if b == e.within && e.instead == nil {
		d.ask(e.text)
	} else if b == e.within && e.instead.form == attribute {
		written[e.instead.name.in(m.text)] = true
	}
	for _, s := range b.body {
		switch name := s.name.in(m.text); {
		case s == e.instead:
			d.ask(e.text)
		case m.broken[s]:
		case s.form == block:
			d.copy(s.head())
			m.write(d, s, e)
			d.text = append(d.text, "}\n"...)
		case !written[name]:
			written[name] = true
			d.copy(s.Span)
		}
	}
}

func (d *draft) ask(question string) {
	d.question = Span{len(d.text), len(d.text) + len(question)}
	d.text = append(d.text, question+"\n"...)
}

func (d *draft) copy(s Span) {
	d.copies = append(d.copies, copied{s, len(d.text)})
	d.text = append(append(d.text, d.original[s.From:s.To]...), '\n')
}

// inOriginal returns where some of the draft came from.
func (d *draft) inOriginal(s Span) (Span, bool) {
	i := slices.IndexFunc(d.copies, func(c copied) bool { return c.at <= s.From && s.To <= c.at+c.To-c.From })
	if i < 0 {
		return Span{}, false
	}
	shift := d.copies[i].From - d.copies[i].at
	return Span{s.From + shift, s.To + shift}, true
}
