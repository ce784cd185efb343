package mainframe

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/harness"
)

// writing returns a job that writes in.csv, which has some columns, to out.dat.
func writing(columns, settings string) string {
	return fmt.Sprintf(`schema "row" {
	  %s
	}
	job "write" {
	  source "file" "in" {
	    path      = "in.csv"
	    schema    = schema.row
	    on_reject = "fail"
	  }
	  target "complex_flat_file" "out" {
	    input    = source.in
	    path     = "out.dat"
	    copybook = "record.cpy"
	    %s
	  }
	  target "file" "refused" {
	    input  = target.out.rejects
	    select = ["reject_reason"]
	    path   = "refused.csv"
	  }
	}
	`, columns, settings)
}

func TestWrittenBytes(t *testing.T) {
	for _, c := range []struct{ copybook, columns, settings, csv, hex, rejects string }{
		{"05 A PIC S9(5)V99 COMP-3. 05 B PIC 9(4) COMP. 05 C PIC S99. 05 FILLER PIC XX VALUE ALL '*'. 05 PIC 9 COMP-3 VALUE 7. 05 PIC X.", "a = decimal(9, 3)\nb = int64\nc = int8", ebcdic,
			"a,b,c\n-12345.67,258,12\n1.001,1,1\n100000,1,1\n1,-1,1\n", "1234567D 0102 F1C2 5C5C 7F 40", "precision_loss overflow overflow"},
		{"05 A PIC X(4) JUST.", "a = nullable(string)", `encoding = "latin-1"`, "a\nPeña\nŁódź\nlonger\n\nx\n", "5065F161 20202078", "invalid_encoding too_long null_in_required"},
		{"05 A PIC XX.", "a = nullable(string)", ascii + lines + `field "a" { null = ["spaces"] }`, "a\n\n\"\"\n\"a\n\"\n", "20200A", "precision_loss invalid_encoding"},
		{"05 A PIC S99.", "a = int8", ascii + `overpunch = "micro_focus"`, "a\n-12\n12\n", "3172 3132", ""},
		{"05 A COMP-1.", "a = float64", ebcdic + `floats = "ibm"`, "a\n-118.625\n0.99999999\n1e80\n", "C276A000 41100000", "overflow"},
		{"05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING N.", "n = int8\nt_1 = nullable(string)\nt_2 = nullable(string)", ebcdic + "records = \"blocked\"\nblock_size = 16",
			"n,t_1,t_2\n1,A,\n0,,\n1,A,B\n2,A,\n3,A,B\n2,A,B\n", "000F0000 00060000F1C1 00050000F0 000B0000 00070000F2C1C2", "bad_array_count null_in_required bad_array_count"},
		{"05 N PIC 9. 05 FILLER PIC X VALUE '*' OCCURS 3 DEPENDING N.", "n = int8", ascii + lines, "n\n2\n", "322A2A0A", ""},
		{"05 A PIC X(9).", "a = string", ebcdic + "records = \"blocked\"\nblock_size = 16\nmax_rejects = \"100%\"", "a\nx\n", "", "wrong_record_length"},
	} {
		p := harness.NewProject(t, writing(c.columns, c.settings), "record.cpy", c.copybook, "in.csv", c.csv)
		p.Succeeds("write")
		harness.Equal(t, hex.EncodeToString([]byte(fromHex(t, c.hex))), hex.EncodeToString([]byte(p.Read("out.dat"))))
		harness.Equal(t, c.rejects, strings.Join(body(p, "refused.csv"), " "))
	}
}

func TestAppendingAddsOnlyRecords(t *testing.T) {
	p := harness.NewProject(t, writing("a = int8", ebcdic+`mode = "append"`), "record.cpy", "05 A PIC 9.", "in.csv", "a\n1\n2\n")
	p.Succeeds("write")
	p.Succeeds("write")
	harness.Equal(t, "\xf1\xf2\xf1\xf2", p.Read("out.dat"))
	p.Write("record.cpy", "05 A PIC 999.")
	p.Fails("its 4 bytes are not whole records of 3", "write")
}

func TestBindingKeepsTheFormat(t *testing.T) {
	p := harness.NewProject(t, writing("a = int8", ebcdic)+reading("in.dat", ebcdic, ".csv"), "record.cpy", "05 A PIC 9.", "in.csv", "a\n7\n")
	module, options := harness.Load(t, lang.Folder(p.Dir))
	for i, address := range []string{"target.out", "source.in"} {
		options.Dir, options.Partitions, options.Bound = p.Dir, 1, map[string]string{address: "bound.dat"}
		job, diags, err := plan.Build(module, module.Jobs.All[i], options)
		if harness.Must(t, err); job == nil {
			t.Fatal(harness.Describe(diags))
		}
		_, err = apply.Run(t.Context(), job, p.Options)
		harness.Must(t, err)
	}
	harness.Equal(t, "\xf7 a\n7\n", p.Read("bound.dat")+" "+p.Read("rows.csv"))
}

// drawnField is a picture, the type of its column, and a way to draw its values as they are printed.
type drawnField struct {
	clauses, kind string
	draw          func() string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func drawDecimal(r *rand.Rand, whole, scale int, signed bool) string {
	digits := make([]byte, whole+scale)
	zeros, nines := r.IntN(len(digits)+1)*r.IntN(2), r.IntN(5) == 0
	for i := range digits {
		if digits[i] = '0' + byte(r.IntN(10)); i < zeros {
			digits[i] = '0'
		} else if nines {
			digits[i] = '9'
		}
	}
	text := strings.TrimLeft(string(digits[:whole]), "0")
	if text == "" {
		text = "0"
	}
	if text = strings.TrimSuffix(text+"."+string(digits[whole:]), "."); signed && r.IntN(2) == 0 && strings.Trim(text, "0.") != "" {
		return "-" + text
	}
	return text
}

func drawField(r *rand.Rand, printable bool) drawnField {
	switch kind := r.IntN(8); {
	case kind == 0:
		size := 1 + r.IntN(130)
		return drawnField{fmt.Sprintf("PIC X(%d)", size), "string", func() string {
			text := ""
			for range r.IntN(size) {
				text += pick(r, "a", "Z", "7", " ", "[", "!", pick(r, "é", "ß", "b"))
			}
			return text + "."
		}}
	case kind == 1:
		picture := pick(r, "ZZ,ZZ9.99-", "$$$,$$9.99CR", "-(5)9.99", "+**,***.99", "++,+++.++", "99B999V99DB", "S9(5).99", "$Z(5).ZZ+")
		whole := 5 - strings.Count(picture, "++,")
		return drawnField{"PIC " + picture, "decimal(7, 2)", func() string { return drawDecimal(r, whole, 2, true) }}
	case kind == 2 && !printable:
		return drawnField{"COMP-2", "float64", func() string { return strconv.FormatFloat(1+r.Float64()*1e6, 'f', -1, 64) }}
	}
	digits, signed := 1+r.IntN(pick(r, 4, 9, 19, 38)), r.IntN(3) > 0
	scale, usage := r.IntN(digits+1)*r.IntN(2), pick(r, "", "COMP-3", "COMP-3", "COMP", "COMP-5", "COMP-6")
	if printable || usage == "" {
		if usage = ""; signed {
			usage = pick(r, "", "SIGN LEADING", "SIGN LEADING SEPARATE", "SIGN TRAILING SEPARATE")
		}
	}
	picture := strings.Repeat("9", digits-scale) + "V" + strings.Repeat("9", scale)
	if signed {
		picture = "S" + picture
	}
	return drawnField{"PIC " + picture + " " + usage, fmt.Sprintf("decimal(%d, %d)", digits, scale), func() string { return drawDecimal(r, digits-scale, scale, signed) }}
}

// drawRecord returns a copybook with a variable array among its fields, the columns that it gives, and rows of them.
func drawRecord(r *rand.Rand, printable bool) (copybook, columns, csv string) {
	const elements = 3
	type column struct {
		drawnField
		element int
	}
	copybook, columns, csv = "01 R.\n05 N PIC 9.\n", "n = int8\n", "n"
	var all []column
	for i := range 2 + r.IntN(8) {
		f, names := drawField(r, printable), []string{fmt.Sprintf("f%d", i)}
		if r.IntN(4) == 0 {
			f.clauses, names = f.clauses+fmt.Sprintf(" OCCURS 0 TO %d DEPENDING N", elements), []string{names[0] + "_1", names[0] + "_2", names[0] + "_3"}
		}
		copybook += fmt.Sprintf("05 F%d %s.\n", i, f.clauses)
		for n, name := range names {
			columns, csv = columns+name+" = nullable("+f.kind+")\n", csv+","+name
			all = append(all, column{f, (n + 1) * (len(names) / elements)})
		}
	}
	for range 40 {
		count := r.IntN(elements + 1)
		csv += "\n" + strconv.Itoa(count)
		for _, c := range all {
			if csv += ","; c.element <= count {
				csv += c.draw()
			}
		}
	}
	return copybook, columns, csv + "\n"
}

func TestWhatIsWrittenReadsBackEqual(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 7))
		records := pick(r, "fixed", "rdw", "blocked", "lines", "counted")
		settings := fmt.Sprintf("records = %q\nencoding = %q\nbyte_order = %q\nfloats = %q\nbinary_sizes = %q\ndepending_on = %q\n", records,
			pick(r, "ibm037", "ibm273", "ibm297", "ibm1047", "ibm1148", "latin-1"), pick(r, "big", "little"), pick(r, "ibm", "ieee"), pick(r, "2-4-8", "1-2-4-8", "1-8"), pick(r, "shifts", "pads"))
		if records == "rdw" || records == "blocked" {
			settings += fmt.Sprintf("prefix = %q\nlength_includes_prefix = %t\n", pick(r, "HL00", "LH00", "00HL", "00LH", "HL", "LH"), r.IntN(2) == 0)
		}
		copybook, columns, csv := drawRecord(r, records == "lines")
		p := harness.NewProject(t, writing(columns, settings)+reading("out.dat", settings, ".csv"), "record.cpy", copybook, "in.csv", csv)
		written := ""
		for i, setting := range someSettings[:1+min(seed%4, 2)] {
			for _, job := range []string{"write", "read"} {
				_, err := harness.Apply(t, p.Dir, job, setting)
				harness.Must(t, err)
			}
			if harness.Equal(t, csv, p.Read("rows.csv")); i > 0 && written != p.Read("out.dat") || t.Failed() {
				t.Fatalf("seed %d differs at %s\n%s%s%.500s", seed, setting, settings, copybook, p.Read("rejects.csv")+p.Read("refused.csv"))
			}
			written = p.Read("out.dat")
		}
	}
}
