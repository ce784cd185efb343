package view

import (
	"bufio"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/schema"
)

// Set is what a command found of a data set or a file set, or did to it.
type Set struct {
	Path     string `json:"path"`
	Rows     *int64 `json:"rows,omitempty"`
	Checked  bool   `json:"checked,omitempty"`
	CopiedTo string `json:"copied_to,omitempty"`
	Removed  bool   `json:"removed,omitempty"`
	*Description
	*Dump
}

// Description is a set's descriptor, in the words of a job.
type Description struct {
	Kind      dataset.Kind   `json:"kind"`
	Version   int            `json:"version"`
	Columns   []score.Column `json:"columns"`
	Partition string         `json:"partition"`
	Sort      string         `json:"sort,omitempty"`
	Lookup    string         `json:"lookup,omitempty"`
	Indexed   bool           `json:"indexed,omitempty"`
	Bytes     int64          `json:"bytes"`
	Parts     []Part         `json:"parts"`
}

// Part is one file of a set's rows.
type Part struct {
	Segment int    `json:"segment"` // from 1
	Path    string `json:"path"`
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
}

// Describe returns a set's description.
func Describe(set *dataset.Snapshot) *Description {
	d := &Description{Kind: set.Kind, Version: set.Version, Partition: set.Partitioning.String(), Lookup: set.Lookup.String(), Indexed: set.Index != nil, Parts: []Part{}}
	if len(set.Order) > 0 {
		d.Sort = set.Order.String()
	}
	for _, f := range set.Fields() {
		d.Columns = append(d.Columns, score.Column{Name: f.Name, Type: f.Type.String()})
	}
	for _, f := range set.Files() {
		d.Bytes += f.Bytes
	}
	for i, segment := range set.Segments {
		for _, part := range segment.Parts {
			d.Parts = append(d.Parts, Part{i + 1, filepath.Join(dataset.Folder(set.Name), part.Name), part.Rows, part.Bytes})
		}
	}
	return d
}

// Dump is a set's rows. As text they are printed as they come.
type Dump struct {
	Names  []string    `json:"names"`
	Values [][]*string `json:"values"` // each as a file would show it, or null

	fields      []schema.Field
	out         *bufio.Writer // nil for JSON
	line, value []byte
}

// NewDump returns a dump with no rows yet.
func NewDump(fields []schema.Field, out *bufio.Writer, asJSON bool) *Dump {
	d, header := &Dump{fields: fields, Values: [][]*string{}}, []byte(nil)
	for _, f := range fields {
		d.Names, header = append(d.Names, f.Name), append(delimited.AppendField(header, []byte(f.Name), ','), ',')
	}
	if !asJSON {
		d.out = out
		_ = d.print(header) // the writer keeps its error
	}
	return d
}

func (d *Dump) print(line []byte) error {
	line[len(line)-1] = '\n'
	_, err := d.out.Write(line)
	return err
}

// Add takes the next row.
func (d *Dump) Add(row []schema.Value) error {
	var values []*string
	d.line = d.line[:0]
	for i, v := range row {
		var shown *string
		if !v.Null {
			d.value = schema.AppendText(d.value[:0], d.fields[i].Type, v)
			if d.line = delimited.AppendField(d.line, d.value, ','); d.out == nil {
				shown = new(string(d.value))
			}
		}
		d.line, values = append(d.line, ','), append(values, shown)
	}
	if d.out != nil {
		return d.print(d.line)
	}
	d.Values = append(d.Values, values)
	return nil
}

func (p *page) set(s *Set) {
	switch {
	case s.Dump != nil:
	case s.Description != nil:
		p.description(s)
	case s.Removed:
		p.line("Removed %s.", s.Path)
	case s.CopiedTo != "":
		p.line("Copied %s to %s: %s.", s.Path, s.CopiedTo, count(*s.Rows, "row"))
	case s.Checked:
		p.line("%s is whole: %s.", s.Path, count(*s.Rows, "row"))
	default:
		p.line("%d", *s.Rows)
	}
}

func (p *page) description(s *Set) {
	p.line("%s is a %s of %s, in %s", p.paint(bold, s.Path), s.Kind.Noun(), count(*s.Rows, "row"), humanize.IBytes(uint64(s.Bytes)))
	facts := [][]painted{{"format version", plain(humanize.Comma(int64(s.Version)))}, {"partition", plain(s.Partition)}}
	if s.Sort != "" {
		facts = append(facts, []painted{"sort", plain(s.Sort)})
	}
	if s.Indexed {
		facts = append(facts, []painted{"index", plain(s.Lookup)})
	} else if s.Lookup != "" {
		facts = append(facts, []painted{"index", plain(s.Lookup + "; not stored, since the table did not fit in its writer's memory")})
	}
	p.table(facts)
	var columns, parts [][]painted
	for _, c := range s.Columns {
		columns = append(columns, []painted{plain(c.Name), plain(c.Type)})
	}
	p.section("Columns", columns)
	for _, part := range s.Parts {
		parts = append(parts, []painted{plain(part.Path), plain(count(part.Rows, "row")), plain(humanize.IBytes(uint64(part.Bytes))), p.paint(dim, "segment "+humanize.Comma(int64(part.Segment)))})
	}
	p.section("Parts", parts)
}
