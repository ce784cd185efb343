package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/hive"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

var hiveTypes = &typeNames{
	byKind: map[schema.Kind]string{
		schema.Bool: "BOOLEAN", schema.Int8: "TINYINT", schema.Int16: "SMALLINT", schema.Int32: "INT", schema.Int64: "BIGINT", schema.Float32: "FLOAT", schema.Float64: "DOUBLE",
		schema.Binary: "BINARY", schema.Date: "DATE", schema.Timestamp: "TIMESTAMP", schema.Time: "STRING", schema.TimestampTZ: "STRING",
	},
	decimal: "DECIMAL(%d, %d)", mostDigits: 38, char: "CHAR(%d)", longestChar: 255, varchar: "VARCHAR(%d)", longestVarchar: 65535, text: "STRING",
}

var hiveKinds = map[string]schema.Kind{
	"boolean": schema.Bool, "tinyint": schema.Int8, "smallint": schema.Int16, "int": schema.Int32, "bigint": schema.Int64, "float": schema.Float32, "double": schema.Float64,
	"string": schema.String, "binary": schema.Binary, "date": schema.Date, "timestamp": schema.Timestamp, "timestamp_ntz": schema.Timestamp,
}

var hiveSizedType = lazy.Regexp(`^(decimal|varchar|char)\((\d+)(?:, ?(\d+))?\)$`)

// hiveColumn says what one keeps. Hive makes a null of a value that does not fit, or cuts it, with no error.
func hiveColumn(name, declared string) Column {
	c := Column{Name: name, native: declared, Type: schema.Of(hiveKinds[declared])}
	if match := hiveSizedType().FindStringSubmatch(declared); match != nil {
		size, _ := strconv.Atoi(match[2])
		scale, _ := strconv.Atoi(match[3])
		if c.Type = (schema.Type{Kind: schema.String, Length: size}); match[1] == "decimal" {
			c.Type = schema.DecimalOf(size, scale)
		}
	}
	return c
}

func (c *hiveConn) Columns(ctx context.Context, table Name) ([]Column, error) {
	var lines [][3]string
	err := Each(ctx, c, SQL("DESCRIBE FORMATTED ?", table), func(values [][]byte) error {
		var line [3]string
		for i := range min(len(line), len(values)) {
			line[i] = strings.Trim(string(values[i]), " ")
		}
		lines = append(lines, line)
		return nil
	})
	if failure, ok := errors.AsType[*hive.Error](err); ok && (odbcMissing.hasState(failure.State) || strings.Contains(failure.Message, "TABLE_OR_VIEW_NOT_FOUND") ||
		strings.Contains(failure.Message, "Table or view not found")) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return hiveColumns(lines), nil
}

// hiveColumns reads a table's description, in Hive's form or in Spark's. The columns that partition it come last.
func hiveColumns(lines [][3]string) (columns []Column) {
	section, details := "", ""
	for _, line := range lines {
		switch name := line[0]; {
		case name == "# col_name":
		case strings.HasPrefix(name, "# "):
			section = name
		case section != "" && section != "# Partition Information":
			details += strings.Join(line[:], "=") + "\n"
		case name != "":
			c := hiveColumn(name, line[1])
			c.partitions = section != ""
			columns = append(slices.DeleteFunc(columns, func(other Column) bool { return other.Name == name }), c)
		}
	}
	for i := range columns {
		columns[i].vets = hiveVets(columns[i], details)
	}
	return columns
}

var (
	hiveTextFormat = lazy.Regexp(`(?m)^InputFormat:?=\S*(TextInputFormat|SequenceFileInputFormat|RCFileInputFormat)`)
	hiveORCFormat  = lazy.Regexp(`(?m)^InputFormat:?=\S*OrcInputFormat`)
	hiveDelimiter  = lazy.Regexp(`(?s)(?:field|line|escape)\.delim=(\\t|\\n|\\u[0-9a-fA-F]{4}|\\[0-7]{3}|.)`)
	hiveNullText   = lazy.Regexp(`serialization\.null\.format=([^,=\]\n]*)`)
)

// hiveVets returns what a column's place in the table's files cannot hold.
func hiveVets(c Column, details string) (vets []vet) {
	switch {
	case c.partitions:
		vets = append(vets, isNot("", "would name the partition of nulls"), isNot(hiveNullPartition, "would name the partition of nulls"))
	case hiveTextFormat().MatchString(details):
		marks, null := "\n\r\x01", `\N`
		for _, match := range hiveDelimiter().FindAllStringSubmatch(details, -1) {
			mark, _, _, err := strconv.UnquoteChar(match[1], 0)
			if err != nil {
				mark = '\\'
			}
			marks += string(mark)
		}
		if match := hiveNullText().FindStringSubmatch(details); match != nil {
			null = strings.ReplaceAll(match[1], `\\`, `\`)
		}
		vets = append(vets, lacksBytes(marks, "has a line end or a delimiter, which the table's text files cannot hold"), isNot(null, "is how the table's text files spell a null"))
	}
	if c.Type.IsTemporal() && (hiveORCFormat().MatchString(details) || hiveTextFormat().MatchString(details)) {
		vets = append(vets, inBothCalendars) // Java's older classes move the others
	}
	return vets
}

const hiveNullPartition = "__HIVE_DEFAULT_PARTITION__"

func isNot(text, cause string) vet {
	problem := &schema.Problem{Reason: schema.NotEncodable.Reason, Cause: cause}
	return func(kind schema.Kind, value []byte) *schema.Problem {
		if string(value) == text && kind != schema.Binary {
			return problem
		}
		return nil
	}
}

func (c *hiveConn) checkHanded(ctx context.Context, h *handing) error {
	for _, column := range h.columns {
		if column.Type.Kind == schema.Null {
			return fmt.Errorf("the column %s of %s is %s, which cannot be loaded; leave it out with select", column.Name, h.Table, column.native)
		}
	}
	if h.Where == nil {
		return nil
	}
	by := partitioning(h.all)
	if by == nil {
		return fmt.Errorf("%s has no partitions, and Hive can replace only those or a whole table; remove where", h.Table)
	}
	if _, err := First(ctx, c, SQL("SELECT 1 ? AND 1 = 0", h.replaced(SQL("(SELECT ? FROM ?) ?", namesOf("", by), h.Table, h.alias())))); err != nil {
		return fmt.Errorf("where can name only the columns that partition %s: %w", h.Table, err)
	}
	return nil
}

// alias lets a condition on the table stand on other rows.
func (h *handing) alias() Name { return h.Table[len(h.Table)-1:] }

func partitioning(columns []Column) (by []Column) {
	for _, c := range columns {
		if c.partitions {
			by = append(by, c)
		}
	}
	return by
}
