package cobol

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// codecOf returns nil unless the clauses are those of one field.
func codecOf(clauses, page string) *codec {
	book, err := copybook.Parse([]byte("01 F "+clauses+"."), copybook.Dialect{})
	if err != nil {
		return nil
	}
	item := book.Records[0]
	return newCodec(Field{Column: copybook.Column{Field: schema.Field{Type: item.Type()}, Item: item}}, &Storage{CodePage: CodePageNamed(page)})
}

func TestTranslationMatchesItsTwin(t *testing.T) {
	src := make([]byte, 256)
	for i := range src {
		src[i] = byte(i * 7)
	}
	for _, name := range []string{"ascii", "windows-1252", "ibm037", "ibm1047", "ibm871"} {
		var got, want [256 + 2*32]byte
		table := &CodePageNamed(name).ascii
		translate(table, src, got[:256], got[256:288], got[288:])
		if translatePortable(table, src, want[:256], want[256:288], want[288:]); got != want {
			t.Errorf("%s: got %x\nwant %x", name, got, want)
		}
	}
}

// checkKernel holds a batch's reading of some bytes against the plain one, and a good value against its own writing.
func checkKernel(t *testing.T, c *codec, raw []byte) {
	var s sheet
	s.load(append(bytes.Clone(raw), bytes.Repeat([]byte{0xff}, vector.Slack)...)[:len(raw)])
	v := vector.New(c.Type)
	var got *schema.Problem
	c.read(v, &s, make([]int32, 4), func(_ int32, problem *schema.Problem) { got = problem })
	want, problem := c.exact(raw)
	if got != problem || problem == nil && (v.Int128(0) != want || v.Int128(3) != want || !want.Within(c.Type.Range())) {
		t.Fatalf("%x gives %v and %v, want %v and %v", raw, v.Int128(0), got, want, problem)
	} else if problem != nil {
		return
	}
	again := make([]byte, c.size)
	problem = c.writeExact(again, want, c.Type.Scale)
	if back, unread := c.exact(again); problem != nil || unread != nil || back != want {
		t.Fatalf("%x is %v, which is written as %x (%v) and read as %v (%v)", raw, want, again, problem, back, unread)
	}
}

func TestKernelsMatchThePlainCode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for digits := 1; digits <= schema.MaxPrecision; digits++ {
		for _, clauses := range []string{"9(%d)", "S9(%d)", "S9(%d) LEADING", "S9(%d) LEADING SEPARATE", "S9(%d) TRAILING SEPARATE", "9(%d) COMP-3", "S9(%d) COMP-3", "9(%d) COMP", "S9(%d) COMP", "9(%d) COMP-5"} {
			c := codecOf("PIC "+fmt.Sprintf(clauses, digits), []string{"ascii", "ibm037"}[r.IntN(2)])
			raw := make([]byte, c.size)
			for range 200 {
				_, n := schema.Int128{Hi: r.Int64(), Lo: r.Uint64()}.QuoRem(schema.Pow10(1 + r.IntN(digits)))
				if problem := c.writeExact(raw, n.NegIf(c.Item.Signed && r.IntN(2) == 0), 0); problem != nil {
					t.Fatal(clauses, digits, problem)
				}
				if r.IntN(2) == 0 {
					raw[r.IntN(len(raw))] = byte(r.Uint32())
				}
				checkKernel(t, c, raw)
			}
		}
	}
}

// What a MOVE prints, by the standard's rules of editing.
var edits = []struct {
	picture string
	cents   int64
	printed string
}{
	{"ZZ,ZZ9.99-", -123456, " 1,234.56-"},
	{"ZZ,ZZ9.99-", 5, "     0.05 "},
	{"$$$,$$9.99CR", -99900, "   $999.00CR"},
	{"$$$,$$9.99CR", 123400, " $1,234.00  "},
	{"-(4)9.99", -1250, "  -12.50"},
	{"+++.++", 5, "  +.05"},
	{"+++.++", 0, "      "},
	{"$**,**9.99", 4200, "$****42.00"},
	{"**,***.**-", 0, "******.***"},
	{"+999V99", -7, "-00007"},
	{"99/99B0", 123400, "12/34 0"},
	{"999 BLANK WHEN ZERO", 0, "   "},
}

func TestEditedNumbers(t *testing.T) {
	for _, e := range edits {
		c := codecOf("PIC "+e.picture, "ascii")
		field := make([]byte, c.size)
		if problem := c.writeExact(field, schema.Int128From(e.cents), 2); problem != nil || string(field) != e.printed {
			t.Errorf("%s prints %q (%v), want %q", e.picture, field, problem, e.printed)
		}
		checkKernel(t, c, field)
	}
	for _, printed := range []string{"          ", " 1 234.56-", "1,234.56  ", " 1,2 4.56 ", " 1,234,56 ", " 1,234.56x", "123456    "} {
		if n, problem := codecOf("PIC ZZ,ZZ9.99-", "ascii").exact([]byte(printed)); problem == nil {
			t.Errorf("%q is read as %v", printed, n)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, e := range edits {
		f.Add(e.picture, []byte(e.printed))
	}
	f.Add("S9(17)V9 COMP-3", []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 0x9d})
	f.Add("S99PP LEADING", []byte("J2"))
	f.Fuzz(func(t *testing.T, picture string, raw []byte) {
		if c := codecOf("PIC "+picture, "ascii"); c != nil && c.Type.IsExact() && len(raw) >= c.size {
			checkKernel(t, c, raw[:c.size])
		}
	})
}
