package database

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

type sqlServerGrammar struct{ standard }

func (sqlServerGrammar) traits() traits {
	return traits{save: "SAVE TRANSACTION partita", undo: "ROLLBACK TRANSACTION partita"}
}

// Its TINYINT has no sign.
var sqlServerTypes = [...]string{
	schema.Bool: "BIT", schema.Binary: "VARBINARY(MAX)", schema.Float32: "REAL", schema.Float64: "FLOAT",
	schema.Int8: "SMALLINT", schema.Int16: "SMALLINT", schema.Int32: "INT", schema.Int64: "BIGINT",
	schema.Uint8: "TINYINT", schema.Uint16: "INT", schema.Uint32: "BIGINT", schema.Uint64: "DECIMAL(20, 0)",
	schema.Date: "DATE", schema.Time: "TIME(6)", schema.Timestamp: "DATETIME2(6)", schema.TimestampTZ: "DATETIMEOFFSET(6)",
}

const sqlServerMostNVarchar = 4000

func sqlServerLength(n int) string {
	if n == 0 || n > sqlServerMostNVarchar {
		return "MAX"
	}
	return strconv.Itoa(n)
}

// typeName has keys compare by their code points. The usual collations would make one key of "a" and "A".
func (sqlServerGrammar) typeName(t schema.Type, key bool) string {
	switch {
	case t.Kind == schema.Decimal:
		return decimalName("DECIMAL", t)
	case t.IsString() && key:
		return "NVARCHAR(" + sqlServerLength(cmp.Or(t.Length, usualKeyLength)) + ") COLLATE Latin1_General_100_BIN2"
	case t.IsString():
		return "NVARCHAR(" + sqlServerLength(t.Length) + ")"
	case t.Kind == schema.Binary && key:
		return fmt.Sprintf("VARBINARY(%d)", usualKeyLength)
	}
	return sqlServerTypes[t.Kind]
}

func (sqlServerGrammar) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE TABLE ? (?)", table, definitions)
}

func (sqlServerGrammar) among(columns []Name, rows [][]Arg) Statement {
	return amongByOr(columns, rows)
}

// staging binds no value, or the table would be gone at the statement's end.
func (sqlServerGrammar) staging(table Name, columns, _ []Column) staging {
	name := Name{"#partita_staged"}
	return staging{
		name:  name,
		make:  []Statement{SQL("SELECT CAST(0 AS BIGINT) AS ?, ? INTO ? ?", rowColumn, namesOf("t.", columns), name, noRowsOf("(SELECT 1 AS n)", table))},
		index: []Statement{SQL("CREATE CLUSTERED INDEX partita_staged_rows ON ? (?)", name, rowColumn)},
		drop:  []Statement{SQL("DROP TABLE ?", name)},
	}
}

// apply binds values, so IDENTITY_INSERT lasts only for its statement.
func (sqlServerGrammar) apply(m merging, within Statement) []Statement {
	merge := SQL("?;", m.mergeInto(within))
	if m.mode == Upsert && slices.ContainsFunc(m.columns, func(c Column) bool { return c.identity }) {
		merge = SQL("SET IDENTITY_INSERT ? ON; ?", m.table, merge)
	}
	return []Statement{merge}
}

// sqlServerType is a column's, as sys.columns has it.
type sqlServerType struct {
	name             string
	bytes            int // -1 for MAX
	precision, scale int
	identity         bool
	codePage         int
}

var sqlServerKinds = map[string]schema.Kind{
	"bit": schema.Bool, "tinyint": schema.Uint8, "smallint": schema.Int16, "int": schema.Int32, "bigint": schema.Int64,
	"real": schema.Float32, "float": schema.Float64, "date": schema.Date, "binary": schema.Binary, "varbinary": schema.Binary, "image": schema.Binary,
	"text": schema.String, "ntext": schema.String, "xml": schema.String, "uniqueidentifier": schema.String,
}

// sqlServerColumn says what a column keeps. The driver itself would wrap an amount of money, and round or clamp a time.
func sqlServerColumn(name string, t sqlServerType) Column {
	c := Column{Name: name, native: t.name, identity: t.identity, codePage: t.codePage, Type: schema.Of(sqlServerKinds[t.name])}
	switch t.name {
	case "decimal", "numeric":
		c.keepDecimal(t.precision, t.scale)
	case "money", "smallmoney":
		c.keepDecimal(t.precision, t.scale)
		c.vets = []vet{holdsMoney(8 * t.bytes)}
	case "char", "varchar", "nchar", "nvarchar":
		c.Type, c.bytes = schema.Of(schema.String), max(t.bytes, 0)
	case "binary":
		c.vets = holdsJustBytes(t.bytes)
	case "varbinary":
		if t.bytes > 0 {
			c.vets = []vet{holdsBytes(t.bytes)}
		}
	case "time":
		c.keepClock(schema.Time, t.scale)
	case "datetime2":
		c.keepClock(schema.Timestamp, t.scale)
	case "datetimeoffset":
		c.keepClock(schema.TimestampTZ, t.scale)
	case "datetime":
		c.keepClock(schema.Timestamp, 3)
		c.vets = []vet{outside("", "1753", schema.Overflow), holdsMicros(10_000, 0, 3_000, 7_000)}
	case "smalldatetime":
		c.keepClock(schema.Timestamp, 0)
		c.vets = []vet{outside("", "1900", schema.Overflow), outside("2079-06-07", "A", schema.Overflow), holdsMicros(60*schema.MicrosPerSecond, 0)}
	}
	return c
}

// holdsMoney refuses an amount whose ten-thousandths need more bits.
func holdsMoney(bits int) vet {
	return func(_ schema.Kind, value []byte) *schema.Problem {
		amount, problem := schema.Parse(schema.DecimalOf(schema.MaxPrecision, 4), value)
		if _, err := strconv.ParseInt(amount.Int.Big().String(), 10, bits); problem == nil && err != nil {
			return schema.Overflow
		}
		return problem
	}
}

// holdsMicros refuses a timestamp unless it is one of some microseconds into a period.
func holdsMicros(period int64, into ...int64) vet {
	return func(_ schema.Kind, value []byte) *schema.Problem {
		moment, problem := schema.Parse(schema.Of(schema.Timestamp), value)
		if _, clock := schema.SplitTimestamp(int64(moment.Int.Lo)); problem == nil && !slices.Contains(into, clock%period) {
			return wouldBeRounded
		}
		return problem
	}
}
