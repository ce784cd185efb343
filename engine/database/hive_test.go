package database

import (
	"strings"
	"testing"

	"github.com/partita-etl/partita/schema"
)

func describedLines(text string) (lines [][3]string) {
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, [3]string(append(strings.Split(line, "|"), "", "")))
	}
	return lines
}

// This is Apache Hive's layout, which differs from that of Spark, the server of the other tests.
const hiveDescription = `# col_name|data_type|comment

id|decimal(12,2)
note|string

# Partition Information
# col_name|data_type|comment
day|date

# Detailed Table Information
Database:|sales
# Storage Information
InputFormat:|org.apache.hadoop.mapred.TextInputFormat
Storage Desc Params:
|field.delim|\t
|serialization.null.format|NULL`

func TestHiveDescriptions(t *testing.T) {
	columns := hiveColumns(describedLines(hiveDescription))
	if len(columns) != 3 || columns[0].Type != schema.DecimalOf(12, 2) || columns[1].partitions || !columns[2].partitions {
		t.Fatalf("%+v", columns)
	}
	for value, fits := range map[string]bool{"a,b": true, `\N`: true, "a\tb": false, "a\rb": false, "NULL": false} {
		if vets := columns[1].vets; fits != (vets[0](schema.String, []byte(value)) == nil && vets[1](schema.String, []byte(value)) == nil) {
			t.Errorf("%q fits: %t", value, !fits)
		}
	}
}

func FuzzHiveDescription(f *testing.F) {
	f.Add(hiveDescription)
	f.Fuzz(func(t *testing.T, text string) {
		seen := map[string]bool{}
		for _, c := range hiveColumns(describedLines(text)) {
			if seen[c.Name] {
				t.Errorf("%s comes twice", c.Name)
			}
			seen[c.Name] = true
		}
	})
}
