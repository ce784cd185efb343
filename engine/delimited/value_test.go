package delimited

import (
	"slices"
	"testing"
)

// The word-at-a-time start of Split changes nothing of what splitRecord defines.
func FuzzSplitter(f *testing.F) {
	f.Add(`1,22,333,4444,"a,""b""",c"d,,55555,666666`)
	f.Add("abcdefg,\"ab\"x,1")
	f.Fuzz(func(t *testing.T, record string) {
		s := Splitter{Delimiter: ','}
		_, problem := s.Split([]byte(record))
		want, whole, malformed := s.dialect.splitRecord(s.text, 0, []uint32{^uint32(0)})
		if !slices.Equal(s.ends, want) || (problem != nil) != (!whole || malformed) {
			t.Fatalf("%q: got %v (%v), want %v", record, s.ends, problem, want)
		}
	})
}
