package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// bulkCopy is one INSERT BULK.
type bulkCopy interface {
	AddRow(values []any) error
	Done() (rows int64, _ error)
}

// copier makes the driver's value of one that is not null.
type copier func(value []byte) (driver.Value, *schema.Problem)

func (s *sqlServer) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	names, copiers, row := make([]string, len(columns)), make([]copier, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		if names[i], copiers[i] = c.Name, copierOf(c); copiers[i] == nil {
			return fmt.Errorf("the column %s has a type or a code page that cannot be loaded (%s); leave it out with select", c.Name, cmp.Or(c.native, "CLR"))
		}
	}
	return s.call(ctx, func(ctx context.Context) error {
		bulk := s.newCopy(ctx, table.quoted("[", "]"), names)
		err := rowsOf(records, func(values [][]byte) error {
			for i, value := range values {
				var problem *schema.Problem
				if row[i] = nil; value != nil {
					row[i], problem = copiers[i](value)
				}
				if problem != nil {
					return columns[i].refusal(value, problem)
				}
			}
			return bulk.AddRow(row)
		})
		// The copy must be ended before anything else can be said. An earlier row's refusal comes first.
		taken, ended := bulk.Done()
		return cmp.Or(ended, err, allTaken(taken, records))
	})
}

// copierOf returns nil for a column that the driver cannot fill.
func copierOf(c Column) copier {
	switch kind := c.sent().Kind; c.native {
	case "nchar", "nvarchar", "ntext", "xml":
		return encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder(), c.bytes)
	case "char", "varchar", "text": // the driver would send UTF-8, whatever the column's code page
		if encoding, known := text.EncodingNamed(cmp.Or(codePages[c.codePage], "windows-"+strconv.Itoa(c.codePage))); known {
			return encoded(encoding.NewEncoder(), c.bytes)
		}
		return nil
	case "uniqueidentifier":
		return parsed(notAnID, func(value string) (driver.Value, error) {
			var id mssql.UniqueIdentifier
			if err := id.Scan(value); err != nil {
				return nil, err
			}
			return id.Value()
		})
	case "real", "float":
		return parsed(schema.NotNumber, func(value string) (float64, error) { return strconv.ParseFloat(value, c.sent().FloatBits()) })
	case "decimal", "numeric", "money", "smallmoney":
		return func(value []byte) (driver.Value, *schema.Problem) { return string(value), nil }
	default:
		if c.Type.Kind == schema.Null && c.Name != rowColumn[0] {
			return nil
		}
		return copierOfKind(kind)
	}
}

func copierOfKind(kind schema.Kind) copier {
	layouts := map[schema.Kind]string{schema.Date: time.DateOnly, schema.Time: time.TimeOnly, schema.Timestamp: time.DateTime, schema.TimestampTZ: time.DateTime + "-07"}
	switch layout := layouts[kind]; {
	case kind == schema.Bool:
		return parsed(schema.NotBool, strconv.ParseBool)
	case kind == schema.Binary:
		return parsed(schema.NotHex, func(value string) ([]byte, error) { return unhexed([]byte(value)) })
	case layout != "":
		return parsed(schema.NotTimestamp, func(value string) (time.Time, error) { return time.ParseInLocation(layout, value, time.UTC) })
	}
	return parsed(schema.NotNumber, func(value string) (int64, error) { return strconv.ParseInt(value, 10, 64) })
}

var (
	notAnID   = &schema.Problem{Reason: schema.NotHex.Reason, Cause: "is not a UUID"}
	codePages = map[int]string{437: "ibm437", 850: "ibm850", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 65001: "utf-8"}
)

func parsed[T driver.Value](problem *schema.Problem, parse func(string) (T, error)) copier {
	return func(value []byte) (driver.Value, *schema.Problem) {
		result, err := parse(string(value))
		if err != nil {
			return nil, problem
		}
		return result, nil
	}
}

// encoded takes a column's size in bytes, or 0 for no limit.
func encoded(encoder transform.Transformer, most int) copier {
	buffer := []byte{}
	return func(value []byte) (driver.Value, *schema.Problem) {
		var err error
		switch buffer, _, err = transform.Append(encoder, buffer[:0], value); {
		case err != nil:
			return nil, schema.NotEncodable
		case most > 0 && len(buffer) > most:
			return nil, schema.TooLong
		}
		return buffer, nil
	}
}
