package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/schema"
)

// extremes has each type's ends and awkward values, as a file shows them.
var extremes = map[string][]string{
	"bool": {"true", "false"}, "int8": {"-128", "127"}, "int16": {"-32768", "32767"}, "int32": {"-2147483648", "2147483647"},
	"int64": {"-9223372036854775808", "9223372036854775807"}, "uint8": {"0", "255"}, "uint16": {"65535"}, "uint32": {"4294967295"},
	"uint64":          {"18446744073709551615", "9223372036854775808", "0"},
	"float32":         {"0.1", "3.4028235e+38", "1e-45", "-16777216.0"},
	"float64":         {"0.1", "0.30000000000000004", "1.7976931348623157e+308", "5e-324", "-1.0"},
	"decimal(38, 0)":  {"99999999999999999999999999999999999999", "-99999999999999999999999999999999999999", "0"},
	"decimal(38, 38)": {"0.00000000000000000000000000000000000001", "-0.99999999999999999999999999999999999999"},
	"decimal(20, 2)":  {"123456789012345678.91", "0.10", "-0.01", "100.00"},
	"string":          {`""`, " lead and trail ", `"a,""b""` + "\r\n" + `c"`, `\N`, `\x41`, "NULL", "Łódź 東京 🙂", "007", "1e5", "'; --"},
	"string(3)":       {"éée", "a  "}, "char(3)": {"a  ", "   "}, "binary": {"00ff5c22", `""`},
	"date": {"0001-01-01", "9999-12-31", "1582-10-10"}, "time": {"00:00:00", "23:59:59.999999"},
	"timestamp":   {"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.5"},
	"timestamptz": {"0001-01-01 00:00:00+00", "1880-06-01 12:00:00.000001+00", "9999-12-31 23:59:59.999999+00"},
}

// held returns the extremes that a connector's system can hold.
func (c Connector) held(typeName string) []string {
	return slices.DeleteFunc(slices.Clone(extremes[typeName]), func(value string) bool { return c.Lacks != nil && c.Lacks(typeName, value) })
}

// everyType returns a column of each type, and rows that have its extremes and then nulls.
func (c Connector) everyType(t *testing.T) (columns, rows string) {
	columns, names := "id = int64", slices.Sorted(maps.Keys(extremes))
	for _, kind := range schema.Kinds() {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.Split(name, "(")[0] == kind.String() }) {
			t.Errorf("no value of %s is tried", kind)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(c.held(name)) == 0 })
	longest := 0
	for _, name := range names {
		columns += fmt.Sprintf("\n%s = nullable(%s)", columnOf(name), name)
		longest = max(longest, len(c.held(name)))
	}
	for id := range longest + 1 {
		rows += fmt.Sprint(id)
		for _, name := range names {
			if rows += ","; id < len(c.held(name)) {
				rows += c.held(name)[id]
			}
		}
		rows += "\n"
	}
	return columns, rows
}

func columnOf(typeName string) string {
	return "a_" + strings.NewReplacer("(", "_", ", ", "_", ")", "").Replace(typeName)
}

func (c Connector) roundTrip(t *testing.T) {
	columns, rows := c.everyType(t)
	for _, mode := range c.writingModes() {
		x := c.begin(t, columns)
		x.load(mode, rows)
		x.holds(rows)
	}
}

// writingModes returns the usual one, and upsert if there is that, whose rows take another way.
func (c Connector) writingModes() []string {
	if slices.Contains(c.Modes, "upsert") {
		return []string{c.usualMode(), "upsert"}
	}
	return []string{c.usualMode()}
}
