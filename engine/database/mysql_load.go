package database

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// mysqlConversion returns the SQL that makes a column's value of its text, with a question mark for that, or just the mark.
func mysqlConversion(c Column) string {
	switch {
	case c.sent().Kind == schema.Binary:
		return "UNHEX(?)"
	case c.native == "bit":
		return "CAST(? AS UNSIGNED)"
	}
	return "?"
}

func sentKinds(columns []Column) (kinds []schema.Kind) {
	for _, c := range columns {
		kinds = append(kinds, c.sent().Kind)
	}
	return kinds
}

func (m *mysql) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	// The driver hangs up if a LOAD DATA ends in an error, which is how a trigger or a type such as JSON refuses a row.
	mayFail := func(c Column) bool {
		return c.of.triggers && !slices.Equal(table, mysqlStaged) || c.mayBeAnything()
	}
	if !m.loadsFiles || slices.ContainsFunc(columns, mayFail) {
		return m.insertValues(ctx, table, columns, records)
	}
	name, data := rand.Text(), &tabbed{records: records, kinds: sentKinds(columns)}
	mysqldriver.RegisterReaderHandler(name, func() io.Reader { return data })
	defer mysqldriver.DeregisterReaderHandler(name)
	taken, err := m.Exec(ctx, mysqlLoad(name, table, columns))
	if err != nil {
		return err
	}
	return cmp.Or(m.warning(ctx, 0), allTaken(taken, records))
}

// mysqlLoad gives its marks in hex, which means the same in every sql_mode.
func mysqlLoad(reader string, table Name, columns []Column) Statement {
	var fields, conversions []Statement
	for i, c := range columns {
		field := SQL("?", Name{c.Name})
		if conversion := mysqlConversion(c); conversion != "?" {
			field = SQL("@partita" + strconv.Itoa(i))
			conversions = append(conversions, SQL("? = "+conversion, Name{c.Name}, field))
		}
		fields = append(fields, field)
	}
	load := SQL("LOAD DATA LOCAL INFILE 'Reader::"+reader+"' INTO TABLE ? CHARACTER SET utf8mb4 FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' (?)", table, list(fields))
	if conversions == nil {
		return load
	}
	return SQL("? SET ?", load, list(conversions))
}

var (
	// Something is deprecated, or is unsafe for replication by statements.
	mysqlRemarks = []string{"1287", "1592", "1681"}
	atRow        = lazy.Regexp(` at row (\d+)$`)
)

// warning returns the first of the last statement as a refusal. LOAD DATA LOCAL only warns where it skips a row or changes a value.
func (m *mysql) warning(ctx context.Context, rowsBefore int) error {
	var shown driver.Rows
	err := m.call(ctx, func(ctx context.Context) (err error) {
		shown, err = m.conn.(driver.QueryerContext).QueryContext(ctx, "SHOW WARNINGS", nil) // preparing would clear them
		return err
	})
	if err != nil {
		return err
	}
	var first *Refusal
	rows := m.newRows(ctx, shown, nil)
	for values := rows.Next(); values != nil; values = rows.Next() {
		if code, message := string(values[1]), string(values[2]); first == nil && !slices.Contains(mysqlRemarks, code) {
			first = &Refusal{Reason: Refused, Message: message + " (error " + code + ")"}
			if match := atRow().FindStringSubmatch(message); match != nil {
				row, _ := strconv.Atoi(match[1])
				first.Near, first.Message = rowsBefore+row, strings.Replace(first.Message, match[0], "", 1)
			}
		}
	}
	if err := rows.Close(); err != nil || first == nil {
		return err
	}
	return first
}

// tabbed reads records as the lines of a LOAD DATA.
type tabbed struct {
	records  Records
	kinds    []schema.Kind
	next     int
	splitter recordSplitter
	lines    bytes.Buffer
}

func (t *tabbed) Read(p []byte) (int, error) {
	for ; t.lines.Len() < len(p) && t.next < t.records.len(); t.next++ {
		values, err := t.splitter.split(t.records.record(t.next))
		if err != nil {
			return 0, err
		}
		line := t.lines.AvailableBuffer()
		for i, value := range values {
			line = append(appendTabbed(line, bare(t.kinds[i], value)), '\t')
		}
		line[len(line)-1] = '\n'
		t.lines.Write(line)
	}
	return t.lines.Read(p)
}

var tabbedEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', 0: '0'}

func appendTabbed(dst, value []byte) []byte {
	if value == nil {
		return append(dst, `\N`...)
	}
	from := 0
	for i, c := range value {
		if escape := tabbedEscapes[c]; escape != 0 {
			dst, from = append(append(dst, value[from:i]...), '\\', escape), i+1
		}
	}
	return append(dst, value[from:]...)
}

// An INSERT stays well within the limits of 65,535 values and of the least usual packet, 4 MiB.
const mysqlInsertValues, mysqlInsertBytes = 8192, 1 << 20

// insertValues stands in for LOAD DATA LOCAL.
func (m *mysql) insertValues(ctx context.Context, table Name, columns []Column, records Records) error {
	head, _, err := m.render(SQL("INSERT INTO ? (?) VALUES ", table, namesOf("", columns)))
	var marks []string
	for _, c := range columns {
		marks = append(marks, mysqlConversion(c))
	}
	row, kinds := fmt.Sprintf(", (%s)", strings.Join(marks, ", ")), sentKinds(columns)
	for low, high := 0, 0; low < records.len() && err == nil; low = high {
		for high++; high < records.len() && (high-low)*len(columns) < mysqlInsertValues && records.ends[high]-records.startOf(low) < mysqlInsertBytes; {
			high++
		}
		var bound []driver.NamedValue
		err = rowsOf(records.slice(low, high), func(values [][]byte) error {
			for i, value := range values {
				if bound = append(bound, driver.NamedValue{Ordinal: len(bound) + 1}); value != nil {
					bound[len(bound)-1].Value = string(bare(kinds[i], value))
				}
			}
			return nil
		})
		if err == nil {
			_, err = m.exec(ctx, head+strings.Repeat(row, high-low)[len(", "):], bound)
		}
		if err == nil {
			err = m.warning(ctx, low)
		}
	}
	return err
}
