package delimited

import (
	"bytes"
	"testing"
)

func TestAMarkAnywhereNeedsQuotes(t *testing.T) {
	for length := 1; length < 26; length++ {
		for at := range length {
			for c := range 256 {
				value := bytes.Repeat([]byte{'a'}, length)
				if value[at] = byte(c); needsQuotes(value, ';') != bytes.ContainsAny(value, ";\"\r\n") {
					t.Fatalf("%q is misjudged", value)
				}
			}
		}
	}
}
