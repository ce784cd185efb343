package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// stream is a link as the project has it.
type stream struct {
	link    string // as it is referred to
	columns []column
	owner   *block // whose select chooses them, if one can

	order     []sortKey // that DataStage's rows were in
	sequenced bool      // they have an order of their own, as a file's do
	spread    spread    // the partitioning that DataStage was last told to give them
}

// column is one of a stream.
type column struct {
	name string
	schema.Type
	optional bool // DataStage lets it be null
	filled   bool // it can lack a row, and DataStage then gave it its type's default
	fine     bool // it has microseconds
}

func columnOf(c datastage.Column) column {
	return column{name: identifier(c.Name), Type: c.Type, optional: c.Type.Nullable, fine: c.Microseconds}
}

func declaredStream(link string, declared []datastage.Column) stream {
	rows := stream{link: link, sequenced: true}
	for _, c := range declared {
		rows.columns = append(rows.columns, columnOf(c))
	}
	return rows
}

// declared returns its columns as a link would state them.
func (s stream) declared() (columns []datastage.Column) {
	for _, c := range s.columns {
		columns = append(columns, datastage.Column{Name: c.name, Type: c.OrNull(c.optional || c.Nullable), Microseconds: c.fine})
	}
	return columns
}

// index finds a column by DataStage's name, in another case if need be.
func (s stream) index(name string) int {
	name = identifier(name)
	if i := slices.IndexFunc(s.columns, func(c column) bool { return c.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
}

func (s stream) has(name string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.name == name })
}

func (s stream) names() (names []string) {
	for _, c := range s.columns {
		names = append(names, c.name)
	}
	return names
}

// get returns a column's value, as DataStage had it.
func (s stream) get(name string) value {
	i := s.index(name)
	if i < 0 {
		return spoilt("the input has no column %s", name)
	}
	c := s.columns[i]
	if c.Kind == schema.Null {
		return spoilt("%s is a vector or a subrecord, which is not supported", name)
	}
	v := variable(c.name, c.Type)
	if v.fine = c.fine; c.filled {
		v = orElse(v, typeDefault(c.Type))
	}
	return v
}

// from returns the stream as the output of a block.
func (s stream) from(link string, owner *block) stream {
	s.link, s.owner, s.columns = link, owner, slices.Clone(s.columns)
	return s
}

// missable returns the columns of a side that can lack a row.
func missable(columns []column) []column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].filled, columns[i].Nullable = !columns[i].optional, true
	}
	return columns
}

// line is a column of a stage's output.
type line struct {
	column
	value    value
	original string
}

// passing returns a line for each column, as it is.
func (s stream) passing() (lines []line) {
	for _, c := range s.columns {
		lines = append(lines, line{column: c, value: variable(c.name, c.Type)})
	}
	return lines
}

// computed returns a line for a column that the import needs.
func computed(name string, v value) line {
	return line{column: column{name: name, Type: v.kind(), optional: v.kind().Nullable, fine: v.fine}, value: v}
}

// withLine returns some lines with one more, or with one replaced.
func withLine(lines []line, l line) []line {
	if i := slices.IndexFunc(lines, func(other line) bool { return other.name == l.name }); i >= 0 {
		lines[i] = l
		return lines
	}
	return append(lines, l)
}

func (s stream) passes(l line) bool {
	return l.value.problem == "" && l.value.text == variable(l.name, l.Type).text && s.has(l.name)
}

// compute has a transformer, or one of its outputs, give some lines. It reports whether they can reject a row.
func (f *flow) compute(b *block, link string, rows stream, lines []line) (_ stream, mayFail bool) {
	result, natural, columns := rows.from(link, b), rows.names(), newBlock("columns")
	result.columns = nil
	for _, l := range lines {
		if l.value.problem == "" {
			l.Type = l.value.kind()
		}
		if result.columns = append(result.columns, l.column); rows.passes(l) {
			continue
		}
		columns.attributes = append(columns.attributes, attribute{name: l.name, value: f.written(l.value, l.name, l.original)})
		if mayFail = mayFail || l.value.mayFail(); !rows.has(l.name) {
			natural = append(natural, l.name)
		}
	}
	if columns.attributes != nil {
		b.blocks = append(b.blocks, columns)
	}
	if !slices.Equal(natural, result.names()) {
		b.names("select", result.names())
	}
	return result.following(lines), mayFail
}

// following returns the stream with its order and partitioning under the names that some lines give their keys.
func (s stream) following(lines []line) stream {
	renamed := func(name string) string {
		reads := func(l line) bool { return l.value.text == variable(name, l.Type).text }
		if slices.ContainsFunc(lines, func(l line) bool { return reads(l) && l.name == name }) {
			return name
		}
		if i := slices.IndexFunc(lines, reads); i >= 0 {
			return lines[i].name
		}
		return ""
	}
	order, keys := s.order, s.spread.keys
	s.order, s.spread.keys = nil, nil
	for _, key := range order {
		if key.name = renamed(key.name); key.name == "" {
			break
		}
		s.order = append(s.order, key)
	}
	for _, key := range keys {
		s.spread.keys = append(s.spread.keys, cmp.Or(renamed(key), key))
	}
	return s
}

// reshape returns a stream with some lines as its columns. If its own block cannot do that, a stage is added, which is named after the link.
func (f *flow) reshape(name string, rows stream, lines []line) stream {
	if slices.ContainsFunc(lines, func(l line) bool { return !rows.passes(l) }) {
		name = f.stageNames.fresh(identifier(name))
		result, mayFail := f.compute(f.body.add("stage", "transformer", name).set("input", rows.link), "stage."+name, rows, lines)
		if mayFail {
			f.saveRejects(result.link+".rejects", "DataStage damaged, or stopped at, the rows whose values do not fit the next link")
		}
		return result
	}
	result := rows
	result.columns = nil
	for _, l := range lines {
		l.Type = l.value.kind()
		result.columns = append(result.columns, l.column)
	}
	if slices.Equal(rows.names(), result.names()) {
		return result
	}
	if result.owner == nil {
		name = f.stageNames.fresh(identifier(name))
		result.link, result.owner = "stage."+name, f.body.add("stage", "copy", name).set("input", rows.link)
	}
	result.owner.names("select", result.names())
	return result.following(lines)
}

// converted is reshape for one column.
func (f *flow) converted(link string, rows stream, name string, convert func(value) value) stream {
	return f.reshape(link, rows, withLine(rows.passing(), computed(name, convert(rows.get(name)))))
}

// mapped returns the link and the column that a stage's output column is taken from.
func mapped(c datastage.Column) (link, name string) {
	derivation := strings.TrimSpace(c.Derivation)
	if derivation == "" || strings.Contains(derivation, "(") {
		return "", c.Name
	}
	if link, name, dotted := strings.Cut(derivation, "."); dotted {
		return link, name
	}
	return "", derivation
}

// byMapping takes each column from the one that it is mapped to or, if that is gone, from that of its own name.
func (s stream) byMapping(c datastage.Column) value {
	if _, name := mapped(c); s.index(name) >= 0 || s.index(c.Name) < 0 {
		return s.get(name)
	}
	return s.get(c.Name)
}

func (s stream) byName(c datastage.Column) value { return s.get(c.Name) }

// lines returns a link's columns, each as find gives it, and then those that it propagates at run time.
func (f *flow) lines(l *datastage.Link, rows stream, find func(datastage.Column) value) (lines []line) {
	taken := map[string]bool{}
	for _, c := range l.Columns {
		own := line{columnOf(c), find(c), cmp.Or(c.Derivation, c.Name)}
		if _, source := mapped(c); !f.is("CTransformerStage") {
			taken[identifier(source)] = true
		}
		own.value = f.store(own.value, c)
		lines, taken[own.name] = append(lines, own), true
	}
	if len(l.Columns) > 0 && !l.In.On("RTColumnProp") && !l.Out.On("RTColumnProp") {
		return lines
	}
	for _, c := range rows.columns {
		if !taken[c.name] && !strings.HasPrefix(c.name, temporary) {
			v := rows.get(c.name)
			c.filled = false
			lines = append(lines, line{c, v, c.name})
		}
	}
	return lines
}

// temporary starts the name of a column that only the import needs.
const temporary = "tmp_"

// hand gives a link its rows.
func (f *flow) hand(l *datastage.Link, rows stream, find func(datastage.Column) value) {
	if l.To == nil {
		f.streams[l] = rows
		return
	}
	f.streams[l] = f.reshape(l.Name, rows, f.lines(l, rows, find))
}

// handOn gives the stage's one output, if it has any, the rows of its block.
func (f *flow) handOn(rows stream, find func(stream, datastage.Column) value) {
	rows = rows.from(f.address(), f.main)
	if len(f.outputs) > 0 {
		f.hand(f.outputs[0], rows, func(c datastage.Column) value { return find(rows, c) })
	}
}

// handRejects gives the reject link the rows that came in.
func (f *flow) handRejects(l *datastage.Link, address string, rows stream) {
	rejects := rows.from(address, nil)
	lines := f.lines(l, rejects, rejects.byName)
	for _, name := range []string{"reject_stage", "reject_reason", "reject_detail"} {
		rejects.columns = append(rejects.columns, column{name: name, Type: schema.Of(schema.String)})
	}
	f.streams[l] = f.reshape(l.Name, rejects, lines)
}

// resolve returns the names of some of a stream's columns. One that it lacks is a gap.
func (f *flow) resolve(rows stream, names []string) (own []string) {
	for _, name := range names {
		if i := rows.index(strings.TrimSpace(name)); i >= 0 {
			addOnce(&own, rows.columns[i].name)
		} else {
			f.gap("the input has no column "+name, "")
		}
	}
	return own
}
