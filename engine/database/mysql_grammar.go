package database

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

type mysqlGrammar struct {
	standard
	maria bool
}

func (g mysqlGrammar) traits() traits {
	t := g.standard.traits()
	t.ddlCommits = true
	return t
}

var mysqlTypes = [...]string{
	schema.Bool: "BOOLEAN", schema.Binary: "LONGBLOB", schema.Float32: "FLOAT", schema.Float64: "DOUBLE",
	schema.Int8: "TINYINT", schema.Int16: "SMALLINT", schema.Int32: "INT", schema.Int64: "BIGINT",
	schema.Uint8: "TINYINT UNSIGNED", schema.Uint16: "SMALLINT UNSIGNED", schema.Uint32: "INT UNSIGNED", schema.Uint64: "BIGINT UNSIGNED",
	schema.Date: "DATE", schema.Time: "TIME(6)", schema.Timestamp: "DATETIME(6)", schema.TimestampTZ: "DATETIME(6)",
}

const (
	mysqlMostScale = 30
	// Longer columns would soon pass the limit on a row's bytes.
	mysqlMostVarchar = 1000
	// usualKeyLength is that of a new key column whose type states none, where an index needs one.
	usualKeyLength = 255
)

// typeName keeps char(n) as VARCHAR, since CHAR drops the spaces at its end.
func (mysqlGrammar) typeName(t schema.Type, key bool) string {
	switch {
	case t.Scale > mysqlMostScale:
		return fmt.Sprintf("VARCHAR(%d)", t.Precision+len("-0."))
	case t.Kind == schema.Decimal:
		return decimalName("DECIMAL", t)
	case t.Length > 0 && (key || t.Length <= mysqlMostVarchar):
		return fmt.Sprintf("VARCHAR(%d)", t.Length)
	case t.IsString() && key:
		return fmt.Sprintf("VARCHAR(%d)", usualKeyLength)
	case t.IsString():
		return "LONGTEXT"
	case t.Kind == schema.Binary && key:
		return fmt.Sprintf("VARBINARY(%d)", usualKeyLength)
	}
	return mysqlTypes[t.Kind]
}

// createTable has strings compare by their bytes. The usual collations would make one key of "a", "A" and "a ".
func (g mysqlGrammar) createTable(table Name, definitions Statement) Statement {
	collation := "utf8mb4_0900_bin"
	if g.maria {
		collation = "utf8mb4_nopad_bin"
	}
	return SQL("? ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE "+collation, g.standard.createTable(table, definitions))
}

// A statement can open a temporary table only once, so the rows to be superseded go in a second.
var mysqlStaged, mysqlSuperseded = Name{"partita_staged"}, Name{"partita_superseded"}

// uniqueAmong returns the columns of one of the table's unique indexes that has only keys, if there is one.
func uniqueAmong(keys []Column) []string {
	for _, index := range keys[0].of.uniques {
		if !slices.ContainsFunc(index, func(name string) bool {
			return !slices.ContainsFunc(keys, func(c Column) bool { return c.Name == name })
		}) {
			return index
		}
	}
	return nil
}

// These keep an index within the limits of 3,072 bytes and 16 columns, and a prefix within the shortest TEXT.
const mysqlKeyBytes, mysqlKeyColumns, mysqlTinyPrefix = 2800, 16, 63

// indexOn indexes the first characters of each string.
func indexOn(keys []Column) Statement {
	keys = keys[:min(len(keys), mysqlKeyColumns)]
	return SQL(", KEY (?)", joined(keys, ", ", func(c Column) Piece {
		most := mysqlKeyBytes / 4 / len(keys)
		if c.native == "tinytext" || c.native == "tinyblob" {
			most = min(most, mysqlTinyPrefix)
		}
		if c.Type.IsString() || c.Type.Kind == schema.Binary {
			return SQL(fmt.Sprintf("?(%d)", min(most, cmp.Or(c.Type.Length, c.bytes, most))), Name{c.Name})
		}
		return Name{c.Name}
	}))
}

// staging has its indexes from the start, since adding one would commit. Where neither side had one on the keys, an UPDATE would compare all pairs of rows.
func (mysqlGrammar) staging(table Name, columns, keys []Column) staging {
	var index Statement
	if uniqueAmong(keys) == nil {
		index = indexOn(keys)
	}
	return staging{
		name: mysqlStaged,
		make: []Statement{SQL("CREATE TEMPORARY TABLE ? (? BIGINT NOT NULL PRIMARY KEY?) ENGINE = InnoDB SELECT 0 AS ?, ? ?",
			mysqlStaged, rowColumn, index, rowColumn, namesOf("t.", columns), noRowsOf("(SELECT 1 AS n)", table))},
		repeats: SQL("SELECT SQL_BIG_RESULT 1 FROM ? GROUP BY ? HAVING count(*) > 1 LIMIT 1", mysqlStaged, namesOf("", keys)),
		index:   []Statement{SQL("CREATE TEMPORARY TABLE ? ENGINE = InnoDB ?", mysqlSuperseded, merging{staged: mysqlStaged, keys: keys}.superseded())},
		drop:    []Statement{SQL("DROP TEMPORARY TABLE IF EXISTS ?, ?", mysqlStaged, mysqlSuperseded)},
	}
}

func (mysqlGrammar) supersede(m merging) Statement {
	return SQL("DELETE s FROM ? old STRAIGHT_JOIN ? s ON s.? = old.?", mysqlSuperseded, m.staged, rowColumn, rowColumn)
}

// upsertsAtOnce reports whether ON DUPLICATE KEY would do the same as an update and an insert. It would match on any unique index, and first tries each row as a new one.
func (m merging) upsertsAtOnce() bool {
	table := m.keys[0].of
	return m.mode == Upsert && m.others != nil && len(table.uniques) == 1 && m.table[len(m.table)-1] != "s" &&
		len(uniqueAmong(m.keys)) == len(m.keys) && len(m.columns) == table.columns && !table.triggers
}

func (mysqlGrammar) apply(m merging, within Statement) (statements []Statement) {
	switch {
	case m.upsertsAtOnce():
		set := joined(m.others, ", ", func(c Column) Piece { return SQL("?.? = s.?", m.table, Name{c.Name}, Name{c.Name}) })
		hint := ""
		if m.byKeys {
			hint = mysqlSortHint
		}
		return []Statement{SQL("? ON DUPLICATE KEY UPDATE ?", m.insertAll(hint, within), set)}
	case m.mode == Delete:
		statements = append(statements, SQL("DELETE t FROM ? t JOIN ? s ON ? WHERE ?", m.table, m.staged, m.sameKeys(), within))
	case m.others != nil:
		statements = append(statements, SQL("UPDATE ? t JOIN ? s ON ? SET ? WHERE ?", m.table, m.staged, m.sameKeys(), equated("t.", m.others, ", "), within))
	}
	if m.mode == Upsert {
		statements = append(statements, m.insertUnmatched("", within))
	}
	return statements
}

var (
	mysqlDeclared = lazy.Regexp(`^(\w*)(?:\((\d+)(?:, ?(\d+))?\))?( unsigned)?`)
	// Each has its signed and its unsigned kind.
	mysqlKinds = map[string][2]schema.Kind{
		"tinyint": {schema.Int8, schema.Uint8}, "smallint": {schema.Int16, schema.Uint16}, "mediumint": {schema.Int32, schema.Uint32},
		"int": {schema.Int32, schema.Uint32}, "bigint": {schema.Int64, schema.Uint64}, "bit": {schema.Uint64}, "year": {schema.Uint16},
		"float": {schema.Float32, schema.Float32}, "double": {schema.Float64, schema.Float64}, "date": {schema.Date},
		"tinytext": {schema.String}, "text": {schema.String}, "mediumtext": {schema.String}, "longtext": {schema.String},
		"binary": {schema.Binary}, "varbinary": {schema.Binary},
		"tinyblob": {schema.Binary}, "blob": {schema.Binary}, "mediumblob": {schema.Binary}, "longblob": {schema.Binary},
	}
)

// mysqlColumn says what a column keeps, given its type as information_schema has it. MySQL itself rounds numbers and times with no warning.
func mysqlColumn(name, declared string) Column {
	parts := mysqlDeclared().FindStringSubmatch(declared)
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	c := Column{Name: name, native: parts[1], Type: schema.Of(mysqlKinds[parts[1]][min(len(parts[4]), 1)])}
	switch c.native {
	case "decimal":
		c.keepDecimal(size, scale)
	case "float", "double":
		if parts[3] != "" { // it rounds to so many places
			c.keepDecimal(size, scale)
		}
	case "char", "varchar":
		c.Type = schema.Type{Kind: schema.String, Length: size}
	case "binary":
		c.bytes, c.vets = size, holdsJustBytes(size)
	case "varbinary":
		c.bytes = size
	case "time":
		c.keepClock(schema.Time, size)
	case "datetime", "timestamp":
		c.keepClock(schema.Timestamp, size)
		c.zoneless = true
	case "year":
		c.vets = []vet{isFullYear}
	case "enum", "set":
		c.vets = []vet{isNoOrdinal(declared)}
	}
	return c
}

// isFullYear refuses what MySQL would move to a century of its choice.
func isFullYear(_ schema.Kind, value []byte) *schema.Problem {
	if len(value) < len("1901") {
		return schema.Overflow
	}
	return nil
}

var notAMember = &schema.Problem{Reason: Refused, Cause: "is not one of the column's choices"}

// isNoOrdinal refuses a number that MySQL would take for the place of a choice.
func isNoOrdinal(declared string) vet {
	return func(kind schema.Kind, value []byte) *schema.Problem {
		if value = bare(kind, value); schema.IsNumeral(bytes.TrimSpace(value)) && !strings.Contains(declared, "'"+string(value)+"'") {
			return notAMember
		}
		return nil
	}
}
