package database

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/schema"
)

type oracleGrammar struct{ standard }

func (g oracleGrammar) traits() traits {
	t := g.standard.traits()
	t.release, t.ddlCommits = "", true
	return t
}

// It has no type for a time of day.
var oracleTypes = [...]string{
	schema.Bool: "NUMBER(1, 0)", schema.Binary: "BLOB", schema.Float32: "BINARY_FLOAT", schema.Float64: "BINARY_DOUBLE",
	schema.Date: "DATE", schema.Time: "VARCHAR2(15 CHAR)", schema.Timestamp: "TIMESTAMP(6)", schema.TimestampTZ: "TIMESTAMP(6) WITH TIME ZONE",
}

const oracleMostVarchar = 4000

func (oracleGrammar) typeName(t schema.Type, key bool) string {
	switch {
	case t.IsExact():
		return decimalName("NUMBER", t)
	case t.Length > oracleMostVarchar:
		return "CLOB"
	case t.IsString() && key:
		return fmt.Sprintf("VARCHAR2(%d CHAR)", cmp.Or(t.Length, usualKeyLength))
	case t.IsString():
		return fmt.Sprintf("VARCHAR2(%d CHAR)", cmp.Or(t.Length, oracleMostVarchar))
	case t.Kind == schema.Binary && key:
		return fmt.Sprintf("RAW(%d)", usualKeyLength)
	case t.Kind == schema.TimestampTZ && key: // the other cannot be a primary key
		return "TIMESTAMP(6) WITH LOCAL TIME ZONE"
	}
	return oracleTypes[t.Kind]
}

func (oracleGrammar) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE TABLE ? (?)", table, definitions)
}

// staging is a global temporary table, which stays for any load of the same columns. Each session sees only its own rows in it.
func (oracleGrammar) staging(table Name, columns, _ []Column) staging {
	var shape strings.Builder
	for _, c := range columns {
		fmt.Fprintf(&shape, "%q %s,", c.Name, c.native)
	}
	name := Name{fmt.Sprintf("PARTITA_%016X", xxh3.HashString(shape.String()))}
	return staging{
		name: name,
		beside: SQL("CREATE GLOBAL TEMPORARY TABLE ? (? PRIMARY KEY, ?) ON COMMIT DELETE ROWS AS SELECT CAST(0 AS NUMBER(19)), ? ?",
			name, rowColumn, namesOf("", columns), namesOf("t.", columns), noRowsOf("dual", table)),
		drop: []Statement{SQL("DELETE FROM ?", name)},
	}
}

// apply deletes without MERGE, which can delete only what it has updated.
func (oracleGrammar) apply(m merging, within Statement) []Statement {
	switch {
	case m.mode == Delete:
		return m.updateFrom("", within)
	case m.mode.Keyed():
		return []Statement{m.mergeInto(within)}
	case m.direct:
		return []Statement{m.insertAll(" /*+ APPEND */", within)}
	}
	return []Statement{m.insertAll("", within)}
}

// oracleType is a column's, as ALL_TAB_COLUMNS has it.
type oracleType struct {
	name              string
	bytes, characters int
	precision, scale  int
	scaled            bool // a NUMBER without a scale keeps any 38 digits
}

var (
	oracleKinds = map[string]schema.Kind{
		"BINARY_FLOAT": schema.Float32, "BINARY_DOUBLE": schema.Float64, "RAW": schema.Binary, "LONG RAW": schema.Binary, "BLOB": schema.Binary,
		"CHAR": schema.String, "VARCHAR2": schema.String, "CLOB": schema.String, "LONG": schema.String,
		"NCHAR": schema.String, "NVARCHAR2": schema.String, "NCLOB": schema.String,
	}
)

// column says what one keeps. Oracle itself rounds numbers and times, and moves a date that it lacks, with no error.
func (r *oracleRules) column(name string, t oracleType) Column {
	c := Column{Name: name, native: fmt.Sprint(t.name, " ", t.bytes, t.characters, t.precision, t.scale, t.scaled), emptyIsNull: true, Type: schema.Of(oracleKinds[t.name])}
	switch {
	case t.name == "NUMBER" && t.scaled:
		c.keepDecimal(cmp.Or(t.precision, schema.MaxPrecision), t.scale)
	case t.name == "NUMBER":
		c.numeric, c.vets = true, []vet{holdsDigits(schema.MaxPrecision)}
	case t.name == "FLOAT": // its precision is in bits
		c.vets = []vet{holdsDigits((t.precision*30103 + 99_999) / 100_000)}
	case t.name == "DATE":
		c.keepClock(schema.Timestamp, 0)
	case strings.HasSuffix(t.name, "TIME ZONE"):
		c.keepClock(schema.TimestampTZ, t.scale)
	case strings.HasPrefix(t.name, "TIMESTAMP"):
		c.keepClock(schema.Timestamp, t.scale)
	case c.Type.IsString():
		if c.Type.Length = t.characters; !c.isNational() {
			c.vets = []vet{r.vetCharacters}
		}
	}
	if c.Type.IsTemporal() {
		c.vets = []vet{inBothCalendars}
	}
	return c
}

// isNational reports whether an Oracle column has the national character set, which is Unicode.
func (c *Column) isNational() bool { return c.Type.IsString() && strings.HasPrefix(c.native, "N") }

func (r *oracleRules) vetCharacters(_ schema.Kind, value []byte) *schema.Problem {
	if !r.holds(string(value)) {
		return schema.NotEncodable
	}
	return nil
}
