package delimited

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func randomText(r *rand.Rand, alphabet string, n int) []byte {
	text := make([]byte, n, n+2*blockSize)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return text
}

var alphabets = []string{",\n\"\ra\xc3", ",,,,\n", "abcdefghijklmnopqrstuvwxyz,\n", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,\"", "\",\"\n"}

func TestScanEqualsItsPortableTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		text := randomText(r, alphabets[r.IntN(len(alphabets))], blockSize*r.IntN(6))
		run := func(kernel func(*scan, []byte, []uint32) int) (scan, []uint32) {
			s, ends := scan{marks: marks{',', '\n', '"'}, afterEnd: 1}, make([]uint32, len(text)+blockSize)
			ends = ends[:kernel(&s, text, ends)]
			s.nonASCII = min(s.nonASCII, 1)
			return s, ends
		}
		got, gotEnds := run(scanBlocks)
		want, wantEnds := run(scanBlocksPortable)
		if got != want || !slices.Equal(gotEnds, wantEnds) {
			t.Fatalf("%q:\n got %+v %v\nwant %+v %v", text, got, gotEnds, want, wantEnds)
		}
	}
}

// Unless the scan reports stray quotes, it must find the records that the format's definition does.
func TestScanAgreesWithSplitRecord(t *testing.T) {
	for _, syntax := range []Syntax{
		{Delimiter: ","}, {Delimiter: ",", Escape: 'b'}, {Delimiter: ",,"}, {Delimiter: ",a,"}, {Delimiter: ",\xc3", Escape: 'b'},
		{Delimiter: ",a", Unquoted: true}, {Delimiter: ",,,,,,,a"},
	} {
		r, d, trusted := rand.New(rand.NewPCG(2, 2)), syntax.dialect(syntax.Delimiter, "\n"), 0
		for range 20000 {
			text := randomText(r, alphabets[r.IntN(len(alphabets))], r.IntN(1<<r.IntN(8)))
			text = append(bytes.Replace(text, []byte(","), d.separator, r.IntN(20)), '\n')
			trusted += int(vector.Bit(checkScan(t, d, slices.Grow(text, blockSize))))
		}
		if trusted < 5000 {
			t.Errorf("%q: only %d texts were compared", d.separator, trusted)
		}
	}
}

func checkScan(t *testing.T, d *dialect, text []byte) (trusted bool) {
	t.Helper()
	got := make([]uint32, len(text)+blockSize)
	s, found := d.scanText(text, got)
	if s.stray != 0 {
		return false
	}
	var want []uint32
	whole, records := true, uint64(0)
	for at := 0; at < len(text); at = int(want[len(want)-1]) + 1 {
		var malformed bool
		if want, whole, malformed = d.splitRecord(text, at, want); malformed {
			t.Fatalf("%q by %q: the scan trusted a record that is not sound", text, d.separator)
		} else if !whole {
			break
		}
		records++
	}
	if !slices.Equal(got[:found], want) || s.records != records || whole != (s.inQuotes == 0) || int(s.lines) != bytes.Count(text, d.ending) {
		t.Fatalf("%q by %q: got %v and %+v, want %v", text, d.separator, got[:found], s, want)
	}
	return true
}

func TestCellsThatShareTextAreAllCounted(t *testing.T) {
	v := vector.New(schema.Of(schema.String))
	v.Fill(100, schema.Value{Text: "false"})
	if size := new(cells).prepare(v, false); size != len("false,")*100 {
		t.Errorf("room is made for %d bytes", size)
	}
}

func TestJoinRowsQuotesWhatNeedsIt(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 2000 {
		rows, columns, size := 1+r.IntN(5), make([]cells, 1+r.IntN(4)), 0
		want := make([][][]byte, rows)
		for c := range columns {
			v, alphabet := vector.New(schema.Of(schema.String)), []string{"ab", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa;\"\r\n"}[r.IntN(2)]
			v.Reset(rows)
			for row := range rows {
				text := randomText(r, alphabet, r.IntN(1<<r.IntN(9)))
				null := r.IntN(5) == 0
				if v.Set(row, schema.Value{Text: string(text), Null: null}); null {
					text = nil
				} else if len(text) == 0 || bytes.ContainsAny(text, ";\"\r\n") {
					text = slices.Concat([]byte(`"`), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`)), []byte(`"`))
				}
				want[row] = append(want[row], text)
			}
			size += columns[c].prepare(v, true)
		}
		var wantText []byte
		for _, fields := range want {
			wantText = append(append(wantText, bytes.Join(fields, []byte(";"))...), '\n')
		}
		out := make([]byte, size+vector.Slack)
		if got := out[:joinRows(out, columns, rows, ';')]; !bytes.Equal(got, wantText) {
			t.Fatalf("\n got %q\nwant %q", got, wantText)
		}
	}
}
