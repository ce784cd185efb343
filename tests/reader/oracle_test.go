package reader

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestTheOracleReadsTheSameCases(t *testing.T) {
	oracle := harness.Oracle(t)
	for _, c := range cases {
		// A fault in the header stops verify as it stops apply, before there is anything to compare.
		if strings.Contains(c.want, "header") {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			r := newReader(t, c.columns)
			harness.Write(t, r.dir, "in.csv", c.input)
			found := harness.Verify(t, oracle, r.dir, "main", harness.Settings[2])
			if fails := strings.HasPrefix(c.want, "source.rows:"); fails != (found.Failure != nil) {
				t.Errorf("got the failure %v, want %q", found.Failure, c.want)
			}
		})
	}
}

func TestRandomBytesAreReadAsTheOracleReadsThem(t *testing.T) {
	pieces := []string{"1", "1", ",", ",", "\n", "\n", "\r\n", "\r", `"`, `""`, `"a"`, ", ", " ", "a", "é", "?", "\xff", "\xe2\x82", "\x00", "\x1a", "\u00a0", `\x41`}
	oracle, r, random := harness.Oracle(t), newReader(t, idAndText), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		input := []string{"id,text\n", "text, id\n1, 1\n"}[random.IntN(2)]
		for range random.IntN(40) {
			input += pieces[random.IntN(len(pieces))]
		}
		harness.Write(t, r.dir, "in.csv", input)
		if !t.Run("", func(t *testing.T) { harness.Verify(t, oracle, r.dir, "main", harness.Settings[2]) }) {
			t.Fatalf("the file is %q", input)
		}
	}
}
