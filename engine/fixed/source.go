package fixed

import (
	"bytes"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Source reads fixed-width files.
type Source struct {
	*tabular.Source
	Cells      []Cell // of the whole record, by position
	Ending     string // by default a file's own line ends
	Margins    tabular.Margins
	AllowShort bool // a line may lack its trailing blanks
}

// Width returns that of a record, in characters.
func (s *Source) Width() (width int) {
	for _, c := range s.Cells {
		width += c.Width
	}
	return width
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	listed, err := s.List(site)
	if err != nil {
		return nil, err
	}
	return s.lined().Read(site, s.TextInputs(listed)), nil
}

// Sight calls saw for each file, with what ends its records.
func (s *Source) Sight(root string, saw func(f *tabular.File, ending string)) error {
	return s.lined().Sight(s.Source, root, func(f *tabular.File, _, ending string) { saw(f, ending) })
}

// lined has a file's ending as its layout.
func (s *Source) lined() *tabular.Lined[string] {
	return &tabular.Lined[string]{
		Margins: s.Margins, Ending: s.Ending, Advice: "if the records have no line ends, set `record_ending = \"none\"`",
		Begin: func(head tabular.Head) (tabular.Beginning[string], error) {
			return tabular.Beginning[string]{Layout: head.Ending, Cut: s.cutter(head.Ending)}, nil
		},
		NewParser: func(lane *flow.Lane) func(string, *tabular.Chunk) error { return newParser(s, lane).parse },
	}
}

func (s *Source) cutter(ending string) tabular.Cutter {
	if ending != NoEnding {
		return func(data []byte) (size, lines int) {
			if last := bytes.LastIndex(data, []byte(ending)); last >= 0 {
				size = last + len(ending)
			}
			return size, bytes.Count(data, []byte(ending))
		}
	}
	width := s.Width()
	return func(data []byte) (size, records int) {
		// The last bytes may be part of a character, or of an editor's last line end.
		data = data[:max(len(data)-utf8.UTFMax, 0)]
		for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[:len(data)+1][len(data)]); i++ {
			data = data[:len(data)-1]
		}
		if ascii.Valid(data) {
			return len(data) - len(data)%width, len(data) / width
		}
		for {
			next, lacking := skip(data[size:len(data)+utf8.UTFMax], width)
			if lacking > 0 || size+next > len(data) {
				return size, records
			}
			size, records = size+next, records+1
		}
	}
}
