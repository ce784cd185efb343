package migrate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// Each line is the type of a column, a derivation and, after =>, the text that DataStage writes. The values are the examples
// of IBM's manuals, or follow from what those say. The row has s = "  a  b ", n = 7, d = 12.50 and day = 2008-08-18; none is null.
const derivations = `
VarChar(40) Trim(a.s) => a b
VarChar(40) Trim("..a..b..", ".") => a.b
VarChar(40) Trim("..a..b..", ".", "A") => ab
VarChar(40) Trim("..a..b..", ".", "T") => ..a..b
VarChar(40) "[" : TrimF(a.s) : TrimB(a.s) : TrimLeadingTrailing(a.s) : "]" => [a  b   a  ba  b]
VarChar(40) StripWhiteSpace(a.s) : CompactWhiteSpace("x   y") => abx y
VarChar(40) Field("a, b, c", ", ", 2) : Field("a;b;c", ";", 2, 2) : Field("a", ";", 3) =>  bb;c
Integer Index("banana", "an", 2) : Index("banana", "x", 1) => 40
VarChar(40) Count("a;b;c", ";") : DCount("a;b;c", ";") : DCount("", ";") => 230
VarChar(40) Convert("abc", "x", "aabbcd") => xxd
VarChar(40) Ereplace("aXbXcX", "X", "-", 1, 2) : Change("ab", "", "z") => aXb-cXab
VarChar(40) a.s[3,1] : "abcdef"[2] : "abcdef"[0,2] : "abc"[9,1] : "a/b/c"["/",2,1] => aefabb
VarChar(40) Left("abc", 2) : Right("abc", 1) : Len(a.s) : Str("ab", 2) : Space(1) : Reverse("xy") => abc7abab yx
VarChar(40) DQuote("a") : SQuote("b") : PadString("c", "*", 2) => "a"'b'c**
VarChar(40) Alpha("ab") : Alpha("a1") : AlNum("a1") : Num("1.5") : Num("x") => 10110
VarChar(40) Compare("AB100", "AB99") : Compare("AB100", "AB99", "R") : CompareNum("abx", "aby", 2) : CompareNoCase("A", "a") => -1100
VarChar(40) Char(65) : Seq("A") : SeqAt("AB", 1) : Soundex("Robert") => A6566R163
VarChar(40) "x" : "2" + "2" : "3" => x43
Integer DaysSinceFromDate(a.day, "1958-08-18") => 18263
Date DateFromDaysSince(18263, "1958-08-18") => 2008-08-18
Date DateOffsetByComponents(a.day, 2, 0, -3) => 2010-08-15
VarChar(40) YearFromDate(a.day) : MonthFromDate(a.day) : MonthDayFromDate(a.day) : "/" : YeardayFromDate(a.day) => 2008818/231
VarChar(40) WeekdayFromDate(a.day) : WeekdayFromDate(a.day, "saturday") : YearweekFromDate(a.day) => 1233
Date NextWeekdayFromDate(a.day, "Thu") => 2008-08-21
Date PreviousWeekdayFromDate(a.day, "Thursday") => 2008-08-14
Integer JulianDayFromDate("2008-05-27") => 2454614
Timestamp TimestampFromTimet(1234567890) => 2009-02-13 23:31:30
Integer SecondsSinceFromTimestamp("2008-08-18 22:30:52", "2008-08-19 22:30:52") => -86400
Timestamp TimestampFromDateTime(a.day, "22:30:52") => 2008-08-18 22:30:52
Date StringToDate("18/08/24", "%dd/%mm/%yy") => 1924-08-18
Date StringToDate("8/ 8/1958", "%(d,s)/%(m,s)/%yyyy") => 1958-08-08
VarChar(40) DateToString(a.day, "%dd %mmm %yyyy") : TimeToString(StringToTime("22:30:52"), "%hh.%nn") => 18 Aug 200822.30
Integer DateToDecimal(a.day) => 20080818
Date DecimalToDate(20120818) => 2012-08-18
Decimal(8,2) a.d =>  000012.50
VarChar(40) DecimalToString(a.d) : "/" : DecimalToString(a.d, "suppress_zero") =>  012.50/12.5
VarChar(40) a.d =>  012.50
Decimal(3,0) -a.d => -012.
Decimal(4,2) 2.5395 =>  02.53
Decimal(4,2) DecimalToDecimal(2.5345, "ceil") =>  02.54
Decimal(4,0) DecimalToDecimal(-a.d, "round_inf") => -0013.
Decimal(4,1) StringToDecimal("1.99") =>  001.9
Decimal(6,4) 2 / 3.0 =>  00.6666
Integer a.d => 12
Integer a.n / 2 * 2 => 7
Integer -a.n / 2 => -3
Integer "085" => 85
VarChar(40) Mod(a.n, 4) : Div(a.n, 2) : Abs(-a.n) : Max(1, a.n) : Ceil(a.d) : Floor(a.d) : AsInteger(a.d) => 3377131212
VarChar(40) IsValid("int8", "380096.06") : IsValid("int32", "12") : IsValid("date", "2024-02-30") : IsValid("date", "30/01/2024", "%dd/%mm/%yyyy") => 0101
Integer IsValidDate(StringToDate(a.s)) => 0
VarChar(40) NullToEmpty(a.none) : NullToValue(a.none, "v") : IsNull(a.none) : IsNotNull(a.none) : NullToZero(a.none) => v100
VarChar(40)? a.none : "x" => 
VarChar(40) If a.none = a.none Then "equal" Else "unknown" => unknown
VarChar(40) If a.n > 1 Or a.none = "x" Then "true" Else "false" => true
VarChar(40) If a.n = 7 Or a.n = 1 And a.n = 2 Then "and first" Else "left to right" => left to right
VarChar(40) If a.s Then "text is true" Else "no" => text is true
VarChar(40) If Not(a.n <> 7) Then a.n Else "none" => 7
VarChar(40) BitAnd(12, 10) : BitOr(12, 10) : BitCompress("0101") => 8145
VarChar(40) DSJobName : @PARTITIONNUM : @NUMPARTITIONS : @TRUE : @FALSE => J0110
Char(3) "No" => No
VarChar(2) "long" => lo
`

func TestDerivations(t *testing.T) {
	for line := range strings.SplitSeq(strings.TrimSpace(derivations), "\n") {
		declared, rest, _ := strings.Cut(line, " ")
		derivation, want, _ := strings.Cut(rest+" ", " => ")
		t.Run(derivation, func(t *testing.T) {
			p := importSketch(t, fmt.Sprintf(`job J
stage t CTransformerStage
link a in.csv t | s VarChar(9) | n Integer | d Decimal(5,2) | day Date | none VarChar(9)?
link b t out.csv | v %s := %s`, declared, derivation))
			p.Project.Write("in.csv", "  a  b ,7,12.50,2008-08-18,\n")
			p.Succeeds("J")
			if got := p.Read("out.csv"); got != strings.TrimSuffix(want, " ")+"\n" {
				t.Errorf("got %q, want %q\n%s", got, want, p.source())
			}
		})
	}
}

func TestFixedStringsArePaddedWhereTheJobSaysSo(t *testing.T) {
	p := importSketch(t, `job J
  parameter $APT_STRING_PADCHAR String 0x20
stage t CTransformerStage
link a in.csv t | s VarChar(9)
link b t out.csv | v Char(4) := a.s | n Integer := 1`)
	p.Project.Write("in.csv", "ab\n")
	p.Succeeds("J")
	harness.Equal(t, "ab  ,1\n", p.Read("out.csv"))
}
