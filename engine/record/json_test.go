package record

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var paths = [][]string{{"a"}, {"é"}, {"b", "c"}, {"b", "d"}}

// byLibrary returns what a line has at each of paths, or why it is refused.
func byLibrary(line []byte) string {
	if !jsontext.Value(line).IsValid() {
		return MalformedJSON
	}
	if jsontext.Value(line).Kind() == 'n' {
		return WrongShape
	}
	found := ""
	for _, path := range paths {
		value := jsontext.Value(line)
		for _, key := range path {
			var object map[string]jsontext.Value
			if len(value) > 0 && json.Unmarshal(value, &object) != nil {
				return WrongShape
			}
			value = object[key]
		}
		text := string(value)
		if value.Kind() == '"' && json.Unmarshal(value, &text) != nil {
			return "unreadable"
		}
		if len(value) == 0 || value.Kind() == 'n' {
			found += "null "
		} else {
			found += fmt.Sprintf("%q ", text)
		}
	}
	return found
}

// checkLines reads them with one reader, side by side in one buffer, so that none may lean on its neighbours.
func checkLines(t *testing.T, text []byte) {
	var fields []Field
	for _, path := range paths {
		fields = append(fields, Field{Field: schema.Field{Header: "/" + strings.Join(path, "/"), Type: schema.Of(schema.String).OrNull(true)}})
	}
	layout, err := NewJSONRows(fields)
	if err != nil {
		t.Fatal(err)
	}
	lines, records := bytes.Split(text, []byte("\n")), vector.New(schema.Of(schema.String))
	records.Reset(len(lines))
	for row, line := range lines {
		records.SetText(row, line)
	}
	got := make([]string, len(lines))
	texts := layout.NewReader().Read(records, func(row int, problem *schema.Problem) {
		got[row] = strings.Replace(problem.Reason, schema.NotUTF8.Reason, MalformedJSON, 1)
	})
	for row, line := range lines {
		for i, refused := 0, got[row] != ""; i < len(texts) && !refused; i++ {
			if texts[i].IsNull(row) {
				got[row] += "null "
			} else {
				got[row] += fmt.Sprintf("%q ", texts[i].Text(row))
			}
		}
		if want := byLibrary(line); got[row] != want && len(line) < MaxJSONDepth {
			t.Fatalf("line %d of %q: got %s, want %s", row+1, text, got[row], want)
		}
	}
}

var samples = []string{
	`{"a":1,"é":"x","b":{"c":true,"d":[1,{"e":null,"f":-0.5e+3}]},"z":{"y":1,"x":2}}`,
	`{"a":12345678901234567890.125,"\u00e9":"\ud83d\ude00\n\"","b":{"d":false,"c":""}}`,
	` { "b" : null , "a" : "long enough for two words" , "z" : [ [ ] , { } ] } `,
	`{"a":1,"\u0061":2}`, `{"z":{"y":1,"y":2}}`, `{"a":"\ud83d"}`, `{"a":01}`, `{"a":1,}`, `{"b":[1]}`, `{}`, `null`,
}

func FuzzJSONIsReadAsTheLibraryReadsIt(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(samples[0] + "\n" + sample + "\n" + sample))
	}
	f.Fuzz(checkLines)
}

func TestDamagedLinesAmongSoundOnes(t *testing.T) {
	const marks = "{}[]\",:\\ 0123.eE-+abyxnu\t\x00\xff"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var lines []string
		for range 8 {
			line := samples[random.IntN(1+random.IntN(len(samples)))]
			if at, mark := random.IntN(len(line)), random.IntN(len(marks)); random.IntN(2) == 0 {
				line = line[:at] + []string{"", marks[mark : mark+1]}[random.IntN(2)] + line[[]int{at, at + 1, len(line)}[random.IntN(3)]:]
			}
			lines = append(lines, line)
		}
		checkLines(t, []byte(strings.Join(lines, "\n")))
	}
}
