package infer

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// gutters finds the places at which every line has a blank.
type gutters struct {
	used   []int64 // lines that show something, by place
	lines  int64
	ragged bool
}

func (g *gutters) add(line []byte) {
	if line = bytes.TrimRight(line, "\r\x1a"); len(bytes.TrimSpace(line)) == 0 {
		return
	}
	at, before := 0, len(g.used)
	for _, r := range string(line) {
		if at == len(g.used) {
			g.used = append(g.used, 0)
		}
		if r != ' ' {
			g.used[at]++
		}
		at++
	}
	g.ragged, g.lines = g.ragged || g.lines > 0 && at != before, g.lines+1
}

type fixedField struct {
	width int
	right bool
}

// fields gives each gutter to the field that would grow into it.
func (g *gutters) fields() (fields []fixedField) {
	taken := 0
	for end := 0; end < len(g.used); end++ {
		start := end
		for end < len(g.used) && g.used[end] > 0 {
			end++
		}
		if end == start {
			continue
		}
		right := g.used[end-1] > g.used[start] || len(fields) == 0 && start > 0
		if last := len(fields) - 1; last >= 0 && !right {
			fields[last].width, taken = fields[last].width+start-taken, start
		}
		fields, taken = append(fields, fixedField{end - taken, right}), end
	}
	if len(fields) > 0 {
		fields[len(fields)-1].width += len(g.used) - taken
	}
	return fields
}

func (i *inference) fixedWidth() error {
	text, _, err := i.head()
	if err != nil {
		return err
	}
	var g gutters
	if ending := cmp.Or(i.stated("record_ending"), tabular.LineEnding([]byte(text))); ending != fixed.NoEnding {
		if err := i.eachLine(ending, g.add); err != nil {
			return err
		}
	}
	fields := g.fields()
	if len(i.options.Widths) > 0 {
		fields = nil
		for _, width := range i.options.Widths {
			fields = append(fields, fixedField{width: width})
		}
	} else {
		i.note("The widths follow the blanks that all lines share. Check them, and if need be infer again with --widths.")
	}
	if len(fields) > schema.MaxColumns {
		return errTooWide
	} else if len(fields) == 0 {
		return nil
	}
	if g.ragged {
		i.setUnlessStated("allow_short", cty.True)
	}
	for n, f := range fields {
		c := Column{Name: "column_" + strconv.Itoa(n+1), Settings: []Setting{setting("width", cty.NumberIntVal(int64(f.width)))}}
		if f.right {
			c.Settings = append(c.Settings, setting("align", cty.StringVal("right")))
		}
		i.Columns = append(i.Columns, c)
	}
	return i.typeTexts()
}

// eachLine calls take with those below the margin, as far as rows are to be read.
func (i *inference) eachLine(ending string, take func([]byte)) error {
	from, err := i.file.OpenText(i.packing)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }() // it was only read
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, tabular.MaxRecordBytes)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if line, _, found := bytes.Cut(data, []byte(ending)); found || atEnd && len(data) > 0 {
			return min(len(line)+len(ending), len(data)), line, nil
		}
		return 0, nil, nil
	})
	for n := -i.margin(); (i.options.Rows == 0 || n < i.options.Rows) && i.ctx.Err() == nil && lines.Scan(); n++ {
		if n >= 0 {
			take(lines.Bytes())
		}
	}
	if err := cmp.Or(lines.Err(), i.ctx.Err()); err != nil {
		return fmt.Errorf("cannot read %s: %w", i.file.Name, err)
	}
	return nil
}
