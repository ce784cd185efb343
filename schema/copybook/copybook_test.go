package copybook

import (
	"fmt"
	"strings"
	"testing"
)

// laidOut returns each column as "name offset size type".
func laidOut(source string, dialect Dialect, take ...string) (string, error) {
	book, err := Parse([]byte(source), dialect)
	if err != nil {
		return "", err
	}
	var choice Choice
	for _, name := range take {
		choice.Take = append(choice.Take, book.Find(name)...)
	}
	layout, err := book.Lay(choice)
	if err != nil {
		return "", err
	}
	var columns []string
	for _, c := range layout.Columns {
		columns = append(columns, fmt.Sprintf("%s %d %d %s", c.Name, c.Offset, c.Item.Size, c.Type))
	}
	return strings.Join(columns, "; "), nil
}

func expect(t *testing.T, source string, dialect Dialect, want string, take ...string) {
	t.Helper()
	if got, err := laidOut(source, dialect, take...); err != nil || got != want {
		t.Errorf("%s\ngot  %s, %v\nwant %s", source, got, err, want)
	}
}

func card(sequence, code string) string { return fmt.Sprintf("%-6s%-66sPAYREC01\n", sequence, code) }

var forms = map[string]string{
	"free":       "01 PAY.\n 05 WHO PIC X(8).\n 05 AMT PIC S9(5)V99 COMP-3.\n",
	"one line":   "01 pay. 05 who pic x(8). 05 amt picture is s9(5)v99, usage is computational-3.",
	"no 01":      "    05 WHO PIC X(8).\n    05 AMT PIC S9(5)V99 COMP-3.\n",
	"tabs":       "\t01\tPAY.\n\t\t05\tWHO\tPIC X(8).\n\t\t05\tAMT\tPIC S9(5)V99\tCOMP-3.\n",
	"windows":    "\ufeff       01 PAY.\r\n         05 WHO PIC X(8).\r\n         05 AMT PIC S9(5)V99 COMP-3.\r\n\x1a",
	"CR alone":   "01 PAY.\r 05 WHO PIC X(8).\r 05 AMT PIC S9(5)V99 COMP-3.\r",
	"comments":   "*> it's pay\n01 PAY. *> 05 NO PIC X.\n* 05 NO PIC X.\n 05 WHO PIC X(8) VALUE 'A. *> B'.\n 05 AMT PIC S9(5)V99 COMP-3.\n",
	"long lines": "000100 01 PAY.\n000200   05 WHO PIC X(8).\n000300   05 AMT PIC S9(5)V99" + strings.Repeat(" ", 44) + "COMP-3.\n",
	"cards": card("000100", "* DON'T CHANGE.") + card("000200", " 01  PAY.") + card("CR1234", "/") + card("", "     EJECT") +
		card("000300", "     05  WHO PIC X(8) VALUE 'ONE. ") + card("000310", "-        'TWO'.") + card("000320", "D    05  NO PIC X.") +
		card("000330", "         88  NOBODY VALUES ARE SPACES, 'A' THRU 'C'.") + card("000400", "     05  AMT PIC S9(5)V99 CO") + card("000410", "-    MP-3.") +
		card("000500", " 77  OTHER PIC 9."),
}

func TestEveryFormGivesTheSameColumns(t *testing.T) {
	for _, source := range forms {
		expect(t, source, Dialect{}, "who 0 8 string(8); amt 8 4 decimal(7, 2)")
	}
}

func TestPictures(t *testing.T) {
	for clauses, want := range map[string]string{
		"PIC XXA9":                         "4 string(4)",
		"PIC 9(9)":                         "9 int32",
		"PIC S9(10)":                       "10 int64",
		"PIC S9(19)":                       "19 decimal(19, 0)",
		"PIC S9(3) SIGN LEADING":           "3 int32",
		"PIC S9(3) SIGN TRAILING SEPARATE": "4 int32",
		"PIC 9(4) COMP-3":                  "3 int32",
		"PIC 9(4) COMP-6":                  "2 int32",
		"PIC SV9(5) PACKED-DECIMAL":        "3 decimal(5, 5)",
		"PIC PPP99":                        "2 decimal(5, 5)",
		"PIC SVPP9 COMP-3":                 "1 decimal(3, 3)",
		"PIC 9(7)PPP":                      "7 int64",
		"PIC S9 COMP":                      "2 int32",
		"PIC S9(9) BINARY":                 "4 int32",
		"PIC 9(9) COMP-5":                  "4 int64",
		"PIC S9(18) COMP-5":                "8 int64",
		"PIC 9(18) COMP-5":                 "8 decimal(20, 0)",
		"PIC S99V99 COMP-5":                "2 decimal(5, 2)",
		"PIC X(3) COMP-X":                  "3 int32",
		"PIC 9(5) COMP-X":                  "3 int32",
		"COMP-1":                           "4 float64",
		"USAGE COMP-2":                     "8 float64",
		"PIC ZZ,ZZ9.99-":                   "10 decimal(7, 2)",
		"PIC $$$,$$9.99CR":                 "12 decimal(7, 2)",
		"PIC -(5)9":                        "6 int32",
		"PIC +9(6)V99":                     "9 decimal(8, 2)",
		"PIC 99/99/9999":                   "10 int32",
		"PIC N(3)":                         "6 binary",
	} {
		expect(t, "01 R. 05 F "+clauses+".", Dialect{}, "f 0 "+want)
	}
	expect(t, "01 R. 05 F PIC Z.ZZ9,99.", Dialect{DecimalPoint: ','}, "f 0 8 decimal(6, 2)")
	expect(t, "01 R. 05 F PIC 99 COMP. 05 G PIC 9(5) COMP.", Dialect{BinarySizes: FromOneByte}, "f 0 1 int32; g 1 4 int32")
	expect(t, "01 R. 05 F PIC 9(7) COMP. 05 G PIC S9(7) COMP.", Dialect{BinarySizes: FewestBytes}, "f 0 3 int32; g 3 4 int32")
}

func TestStructure(t *testing.T) {
	for _, c := range []struct {
		source, want string
		take         []string
	}{
		{"01 R. 05 FILLER PIC X(2). 05 PIC X. 05 A PIC X.", "a 3 1 string(1)", nil},
		{"01 R. 05 G COMP-3. 10 A PIC 9(3). 10 H. 15 B PIC 9(5).", "a 0 2 int32; b 2 3 int32", nil},
		{"01 R SIGN LEADING SEPARATE. 05 A PIC S9. 05 B PIC 9. 05 C PIC S9 SIGN TRAILING.", "a 0 2 int32; b 2 1 int32; c 3 1 int32", nil},
		{"01 R. 05 G OCCURS 2 INDEXED BY I J. 10 A PIC 9 OCCURS 2. 10 PIC X.", "a_1_1 0 1 int32; a_1_2 1 1 int32; a_2_1 3 1 int32; a_2_2 4 1 int32", nil},
		{"01 R. 05 N PIC 9. 05 A PIC 9 OCCURS 1 TO 2 DEPENDING N OF R.", "n 0 1 int32; a_1 1 1 int32; a_2 2 1 nullable(int32)", nil},
		{"01 R. 05 A PIC X. 05 B REDEFINES A PIC 99. 05 C PIC 9.", "a 0 1 string(1); c 2 1 int32", nil},
		{"01 R. 05 A PIC XX. 05 B REDEFINES A PIC 99. 05 C REDEFINES B. 10 D PIC 9.", "d 0 1 int32", []string{"d"}},
		{"01 A.\n       05 X PIC 9.\n01 B.\n       05 Y PIC 99.", "y 0 2 int32", []string{"B"}},
		{"01 R. 05 A PIC X. 05 B PIC 9. 66 AB RENAMES A THRU B. 66 C RENAMES B.", "a 0 1 string(1); b 1 1 int32; ab 0 2 string(2); c 1 1 int32", []string{"ab", "c"}},
		{"01 R. 05 HOME. 10 ZIP PIC 9. 05 WORK. 10 ZIP PIC 9. 10 A PIC 9. 10 A PIC 9.", "home_zip 0 1 int32; work_zip 1 1 int32; a 2 1 int32; a_2 3 1 int32", nil},
		{"   05 DAY PIC 9.\n   05 DATES.\n        10 A PIC 9.", "day 0 1 int32; a 1 1 int32", nil},
		{"01 :P:-R. 05 :P:-ID PIC 9. 05 1ST-DAY PIC 9.", "p_id 0 1 int32; _1st_day 1 1 int32", nil},
		// Two slack bytes bring PAY to a fullword, and two more make the element a multiple of four.
		{"01 R. 05 C PIC 9. 05 T OCCURS 2. 10 PIC X. 10 PAY PIC S9(6) COMP SYNC. 10 PIC X(7). 05 D COMP-2 SYNC.",
			"c 0 1 int32; pay_1 4 4 int32; pay_2 20 4 int32; d 40 8 float64", nil},
	} {
		expect(t, c.source, Dialect{}, c.want, c.take...)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"":                                    "line 1: the copybook describes no record",
		"01 R.\n05 A PIC X\n05 B PIC X.":      "line 3: the entry of A does not end",
		"01 R.\n05 A PIC X":                   "line 2: the entry of A does not end",
		"01 R.\n88 Y VALUE 1\n05 G.":          "line 3: the entry of Y does not end",
		"01 R.\nCOPY OTHER.":                  "line 2: COPY statements are not supported",
		"01 R.\n05 A PIC X VALUE 'A.":         "line 2: this literal is not closed",
		"01 R.\n05 A PIC 9 COMP-7.":           `line 2: "COMP-7" is not a supported clause`,
		"01 R.\n05 A PIC X COMP-3.":           `line 2: "X" is not a supported picture`,
		"01 R.\n05 A PIC 9V9V9.":              `line 2: "9V9V9" is not a supported picture`,
		"01 R.\n05 A PIC Z9.9--.":             `line 2: "Z9.9--" is not a supported picture`,
		"01 R.\n05 A PIC ZZ9,99.":             "line 2: the comma in ZZ9,99 may be a decimal point",
		"01 R.\n05 A PIC +9.9E+99.":           "line 2: external floating point is not supported",
		"01 R.\n05 A.":                        "line 2: A has no picture and no fields",
		"01 R.\n05 A PIC X.\n10 B PIC X.":     "line 3: B lies inside A",
		"01 R.\n05 B REDEFINES A PIC X.":      "line 2: A is not the item before B",
		"01 R.\n05 A PIC X OCCURS 1 TO 2.":    "line 2: nothing says how many",
		"01 R.\n05 A PIC 9(39).":              "line 2: a number has at most 38 digits",
		"01 R.\n05 A PIC X(99999999999).":     "line 2: this makes the record longer than 1 MiB",
		"01 R.\n05 A PIC X OCCURS 100001.":    "line 2: an array has at most 100000 elements",
		"01 R.\n05 A PIC X OCCURS 10001.":     "line 2: this makes more than 10000 columns",
		"01 R.\n05 A PIC X(99) OCCURS 99999.": "line 2: this makes the record longer than 1 MiB",
		"01 A PIC X.\n01 B PIC X.":            "the copybook has 2 records of level 01",

		"01 R.\n05 A PIC X OCCURS 2 DEPENDING N.":              "line 2: the record has no N",
		"01 R.\n05 A PIC X OCCURS 2 DEPENDING N.\n05 N PIC 9.": "line 2: N cannot be found without knowing the size of A",

		"1 R. 2 OCCURS 1. 3 OCCURS 1. 4 OCCURS 1. 5 OCCURS 1. 6 OCCURS 1. 7 OCCURS 1. 8 OCCURS 1.\n9 A PIC X OCCURS 1.": "line 2: arrays nest at most 7 deep",
	} {
		if got, err := laidOut(source, Dialect{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\ngot %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestLimitsOnSize(t *testing.T) {
	_, err := Parse([]byte(strings.Repeat("05 A PIC X.\n", MaxEntries+1)), Dialect{})
	if e := AsError(err); e == nil || !e.TooLarge || e.Line != MaxEntries+1 {
		t.Errorf("too many entries give %v", err)
	}
	book, err := Parse([]byte("05 A PIC X OCCURS 200. 05 B PIC X OCCURS 100000."), Dialect{})
	if err == nil {
		_, err = book.Lay(Choice{Normalize: book.Find("b")[0]})
	}
	if err == nil || !strings.Contains(err.Error(), "over 10000000 values") {
		t.Errorf("too many values give %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range forms {
		f.Add(source)
	}
	f.Add("01 R. 05 N PIC 9. 05 G OCCURS 0 TO 2 DEPENDING N. 10 A PIC $$9.9CR. 10 B REDEFINES A PIC S9PP COMP SYNC. 66 C RENAMES N.")
	f.Fuzz(func(t *testing.T, source string) {
		book, err := Parse([]byte(source), Dialect{})
		if err != nil {
			if AsError(err).Line == 0 {
				t.Fatalf("%v has no line", err)
			}
			return
		}
		layout, err := book.Lay(Choice{Take: book.Records})
		if err != nil {
			return
		}
		names := map[string]bool{}
		for _, c := range layout.Columns {
			if c.Item.Size <= 0 || c.Offset+c.Item.Size > layout.Size || names[c.Name] {
				t.Fatalf("%s, of %d bytes at %d, is repeated or outside the %d bytes", c.Name, c.Item.Size, c.Offset, layout.Size)
			}
			names[c.Name] = true
		}
	})
}
