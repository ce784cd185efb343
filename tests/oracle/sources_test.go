package oracle

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// declare adds a schema, and returns how it is named.
func (j *job) declare(fields []schema.Field) string {
	name := j.fresh("schema")
	var lines []string
	for _, f := range fields {
		lines = append(lines, f.Name+" = "+f.Type.String())
	}
	j.schemas = append(j.schemas, block(fmt.Sprintf("schema %q", name), lines...))
	return "schema." + name
}

// fileSource has the job's usual columns, some perhaps in another type, so that its rows can meet another source's.
func (j *job) fileSource() []string {
	for len(j.usual) < 2 || len(j.usual) < 5 && len(j.links) == 0 && !j.oneIn(3) {
		j.usual = append(j.usual, schema.Field{Name: string(rune('a' + len(j.usual))), Type: j.columnType()})
	}
	fields := append([]schema.Field(nil), j.usual...)
	for i := range fields {
		if len(j.links) > 0 && j.oneIn(4) {
			fields[i].Type = j.sized(fields[i].Type.Kind).OrNull(j.oneIn(2))
		} else if len(j.links) > 0 && fields[i].Type.IsExact() && j.oneIn(6) {
			fields[i].Type = j.sized(pick(j.dice, schema.Int64, schema.Uint64, schema.Int8, schema.Decimal))
		}
	}
	name, header, delimiter := j.fresh("in"), !j.oneIn(8), pick(j.dice, ",", ",", ",", ";", "|", "\t")
	// A few files are long enough for sorts and tables to leave the paths that they take for a handful of rows.
	palettes, size := make([]palette, len(fields)), pick(j.dice, 2, 8, 16, 24, 24, 40, 60, j.below(4))
	if j.oneIn(24) {
		size = 600
	}
	for i, f := range fields {
		palettes[i] = j.palette(f.Type, size)
	}
	files, rows := pick(j.dice, 1, 1, 1, 1, 2, 3), 0
	for i := range files {
		n := size / files
		j.files[fmt.Sprintf("%s_%d.csv", name, i)], rows = j.file(fields, palettes, n, header, delimiter), rows+n
	}
	j.rows = rows
	settings := []string{set("path", name+"_*.csv"), "schema = " + j.declare(fields), j.rejecting()}
	if !header {
		settings = append(settings, "header = false", set("delimiter", delimiter))
	}
	settings = append(settings, j.maybe(12, set("line_column", name+"_line")), j.maybe(12, set("escape", "^")), j.maybe(12, set("null_marker", "0")))
	return append(settings, j.maybe(60, `sorted_by = ["a"]`))
}

// file writes rows as people save them.
func (j *job) file(fields []schema.Field, palettes []palette, rows int, header bool, delimiter string) string {
	order, newline := make([]int, len(fields)), pick(j.dice, "\n", "\n", "\n", "\r\n")
	for i := range order {
		order[i] = i
	}
	var lines []string
	line := func(cell func(field int) string) {
		var cells []string
		for _, field := range order {
			cells = append(cells, cell(field))
		}
		lines = append(lines, strings.Join(cells, delimiter))
	}
	if header {
		if j.oneIn(6) {
			order = append(append(order[1:], -1), 0)
		}
		if j.oneIn(12) {
			lines = append(lines, "A title")
		}
		spelling := pick(j.dice, "%s", "%s", "%s", `"%s"`, "%s_")
		line(func(field int) string {
			if field < 0 {
				return "other"
			}
			return fmt.Sprintf(spelling, fields[field].Name)
		})
	}
	for range rows {
		line(func(field int) string { return j.field(palettes[max(field, 0)], delimiter) })
	}
	if j.oneIn(12) {
		lines = append(lines, "")
	}
	if len(lines) == 0 {
		return ""
	}
	return j.maybe(12, "\ufeff") + strings.Join(lines, newline) + pick(j.dice, newline, newline, newline, "")
}

func (j *job) rowGenerator() []string {
	j.rows = pick(j.dice, 3, 0, 20, 40)
	return []string{fmt.Sprint("rows = ", j.rows), j.generatedColumn(), j.generatedColumn(), j.generatedColumn(), j.seed()}
}

func (j *job) seed() string { return j.maybe(2, fmt.Sprint("seed = ", j.skewed(0, 1<<62))) }

func (j *job) generatedColumn() string {
	t := j.columnType()
	settings := []string{"type = " + t.String(), j.maybe(3, `method = "random"`)}
	if t.Nullable {
		settings = append(settings, j.maybe(2, "nulls = "+pick(j.dice, "30", "0.5", "100")))
	}
	if (t.IsExact() || t.IsTemporal()) && !j.oneIn(3) {
		settings = append(settings, set("start", j.value(t)), j.maybe(2, "step = "+pick(j.dice, "2", "-1", "7")), j.maybe(2, set("limit", j.value(t))))
	} else {
		settings = append(settings, "values = "+list(j.values(t, 3)))
	}
	return block(fmt.Sprintf("column %q", j.fresh("g")), settings...)
}
