package database

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	ora "github.com/sijms/go-ora/v2"

	"github.com/partita-etl/partita/schema"
)

const (
	oracleArrayRows = 8192
	// oracleArrayBytes is the longest value that is sure to fit an array's element, even in UTF-16.
	oracleArrayBytes = 2000
)

// Insert binds an array for each column. A row with a longer value goes by itself, since the driver gives all of an array one type.
func (o *oracle) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	text, err := o.insertText(table, columns)
	if err != nil {
		return err
	}
	arrays, rows := make([][]string, len(columns)), 0
	send := func(bind func(Column, []string) driver.Value) error {
		if rows == 0 {
			return nil
		}
		bound := make([]driver.NamedValue, len(columns))
		for i, c := range columns {
			bound[i], arrays[i] = driver.NamedValue{Ordinal: i + 1, Value: bind(c, arrays[i])}, nil
		}
		_, err := o.exec(ctx, text, bound)
		rows = 0
		return err
	}
	err = rowsOf(records, func(values [][]byte) (err error) {
		long := slices.ContainsFunc(values, func(value []byte) bool { return len(value) > oracleArrayBytes })
		if long || rows == oracleArrayRows {
			err = send(oracleArray)
		}
		for i := 0; i < len(values) && err == nil; i++ {
			kind := oracleSent(&columns[i]).Kind
			value := bare(kind, values[i])
			if kind == schema.Binary {
				value, err = unhexed(value)
			}
			arrays[i] = append(arrays[i], string(value))
		}
		if rows++; long && err == nil {
			return send(oracleSingle)
		}
		return err
	})
	if refusal := refusalIn(err); refusal != nil {
		refusal.Near = 0 // it is any row of an array
	}
	if err != nil {
		return err
	}
	return send(oracleArray)
}

// oracleSent gives a NUMBER the digits that a float shows, and not those of its binary fraction.
func oracleSent(c *Column) schema.Type {
	if t := c.sent(); !t.IsFloat() || c.Type.IsFloat() {
		return t
	}
	return schema.Of(schema.Decimal)
}

func (o *oracle) insertText(table Name, columns []Column) (string, error) {
	insert := SQL("INSERT INTO ? (?) VALUES (?)", table, namesOf("", columns), joined(columns, ", ", func(c Column) Piece {
		return SQL(oracleConversion(oracleSent(&c)), Arg{})
	}))
	n := o.rules.notation()
	text, _ := insert.render(n)
	return text, n.check(insert)
}

// oracleArray returns a column's values for the driver. An empty one is null, as Oracle has it.
func oracleArray(c Column, values []string) driver.Value {
	switch {
	case c.sent().Kind == schema.Binary:
		return converted(values, func(value string) []byte { return []byte(value) })
	case c.isNational():
		return converted(values, func(value string) ora.NVarChar { return ora.NVarChar(value) })
	}
	return values
}

func converted[T any](values []string, convert func(string) T) []T {
	all := make([]T, len(values))
	for i, value := range values {
		all[i] = convert(value)
	}
	return all
}

// oracleSingle is oracleArray for one row.
func oracleSingle(c Column, values []string) driver.Value {
	value := values[0]
	switch typeName, _, _ := strings.Cut(c.native, " "); {
	case value == "":
		return nil
	case typeName == "BLOB":
		return ora.Blob{Data: []byte(value)}
	case typeName == "CLOB":
		return ora.Clob{String: value, Valid: true}
	case typeName == "NCLOB":
		return ora.NClob{String: value, Valid: true}
	case c.sent().Kind == schema.Binary:
		return []byte(value)
	case c.isNational():
		return ora.NVarChar(value)
	}
	return value
}
