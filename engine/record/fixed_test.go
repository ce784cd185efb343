package record

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func FuzzFixed(f *testing.F) {
	f.Add("é   ab")
	fields := []Field{
		{Field: schema.Field{Type: schema.Of(schema.String), Spelling: schema.Spelling{Width: 2}}},
		{Field: schema.Field{Type: schema.Of(schema.String), Spelling: schema.Spelling{Width: 4, Align: schema.AlignRight}}},
	}
	reader := NewReader(Fixed(fields), fields)
	f.Fuzz(func(t *testing.T, record string) {
		records, refused, characters := vector.New(fields[0].Type), false, []rune(record)
		records.Fill(1, schema.Value{Text: record})
		found := reader.Read(records, func(int, *schema.Problem) { refused = true })
		if refused != (len(characters) != 6) {
			t.Fatalf("%q: refused is %t", record, refused)
		} else if refused || !utf8.ValidString(record) {
			return
		}
		if left, right := string(found[0].Text(0)), string(found[1].Text(0)); left != strings.TrimRight(string(characters[:2]), " ") || right != strings.TrimLeft(string(characters[2:]), " ") {
			t.Fatalf("%q gives %q and %q", record, left, right)
		}
	})
}
