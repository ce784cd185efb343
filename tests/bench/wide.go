package main

import (
	"fmt"
	"strings"
)

// wideColumns is how many columns the wide file has. They are of these kinds in turn.
const wideColumns = 300

var wideKinds = []struct{ ours, theirs, value string }{
	{"int64", "BIGINT", "pick(n, %d, 1000000)"},
	{"nullable(string)", "VARCHAR", "CASE WHEN pick(n, -%[1]d, 3) > 0 THEN word(n, %[1]d) END"},
	{"nullable(decimal(12, 2))", "DECIMAL(12,2)", "CASE WHEN pick(n, -%[1]d, 2) > 0 THEN (pick(n, %[1]d, 1000000) / 100)::DECIMAL(12, 2) END"},
	{"date", "DATE", "DATE '2020-01-01' + pick(n, %d, 2000)::INTEGER"},
}

// wide returns the wide file's schema, and what stands for WIDE_TYPES and WIDE_VALUES in the SQL.
func wide() (schema, types, values string) {
	var columns [3][]string
	for i := range wideColumns {
		kind := wideKinds[i%len(wideKinds)]
		columns[0] = append(columns[0], fmt.Sprintf("  c%d = %s\n", i, kind.ours))
		columns[1] = append(columns[1], fmt.Sprintf("c%d: '%s'", i, kind.theirs))
		columns[2] = append(columns[2], fmt.Sprintf(kind.value, i)+fmt.Sprintf(" AS c%d", i))
	}
	return "schema \"wide\" {\n" + strings.Join(columns[0], "") + "}\n", strings.Join(columns[1], ", "), strings.Join(columns[2], ", ")
}
