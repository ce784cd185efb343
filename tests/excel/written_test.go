// Package excel reads workbooks that the excelize library writes, and some whose XML is written out here.
package excel

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/partita-etl/partita/tests/harness"
)

func reading(t testing.TB, columns, workbook string, settings ...string) *harness.Project {
	source := strings.Join(append(settings, `path = "in.xlsx"`), "\n")
	return harness.NewProject(t, harness.Copying(columns, source, `path = "out.csv"`), "in.xlsx", workbook)
}

// gives checks the rows and then the rejects, without their headers.
func gives(p *harness.Project, want string) {
	p.Helper()
	p.Succeeds("copy")
	_, rows, _ := strings.Cut(p.Read("out.csv"), "\n")
	_, rejects, _ := strings.Cut(p.Read("rejects.csv"), "\n")
	harness.Equal(p.TB, want, rows+rejects)
}

func saved(t testing.TB, f *excelize.File, options ...excelize.Options) string {
	var file strings.Builder
	harness.Must(t, f.Write(&file, options...))
	return file.String()
}

func withRows(t testing.TB, f *excelize.File, rows ...[]any) *excelize.File {
	for i, row := range rows {
		harness.Must(t, f.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	return f
}

func TestValuesComeBackAsTheyWereTyped(t *testing.T) {
	const columns = "id = int64\namount = decimal(15, 2)\nratio = float64\nat = timestamp\nok = bool\nnote = nullable(string)"
	for _, from1904 := range []bool{false, true} {
		random, f := rand.New(rand.NewPCG(5, 6)), excelize.NewFile()
		harness.Must(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		rows, want := [][]any{{"Report"}, {}, {"Note", "OK", "other", " At ", "Ratio", "Amount", "ID"}}, ""
		for i := range 300 {
			typed := fmt.Sprintf("%d.%02d", random.Int64N(1e13)>>random.IntN(44), random.IntN(100))
			amount, err := strconv.ParseFloat(typed, 64)
			harness.Must(t, err)
			at, ratio, note := time.Unix(random.Int64N(6e9)-2e9, 0).UTC(), float64(2*random.IntN(500)+1)/64, fmt.Sprint(" <é&", random.IntN(200))
			rows = append(rows, []any{note, i%2 == 0, "x", at, ratio, amount, i})
			want += fmt.Sprintf("%d,%s,%v,%s,%t,%s\n", i, typed, ratio, at.Format(time.DateTime), i%2 == 0, note)
		}
		p := reading(t, columns, saved(t, withRows(t, f, rows...)))
		for _, setting := range harness.Settings {
			p.Tuning, p.Partitions = setting.Tuning, setting.Partitions
			gives(p, want)
		}
	}
}

func TestTheStyleSaysWhatIsADate(t *testing.T) {
	for _, c := range []struct {
		format string
		serial float64
		want   string
	}{
		{"dd/mm/yyyy", 45000, "2023-03-15"},
		{"[$-409]mmmm", 45000, "2023-03-15"},
		{"d-mmm", 45000.75, "2023-03-15 18:00:00"},
		{"yyyy-mm-dd hh:mm", 45000.99999999999, "2023-03-16 00:00:00"},
		{"h:mm AM/PM", 0.5, "12:00:00"},
		{"mm:ss.000", 1.5 / 86400, "00:00:01.5"},
		{"[h]:mm", 1.5, "36:00:00"},
		{"yyyy", 59, "1900-02-28"},
		{"yyyy", 61, "1900-03-01"},
		{"yyyy", 2958465, "9999-12-31"},
		{"yyyy", 60, "2,conversion_failed"},
		{"yyyy", 0, "2,conversion_failed"},
		{"yyyy", -1, "2,conversion_failed"},
		{"yyyy", 2958466, "2,conversion_failed"},
		{`"days" 0`, 45000, "45000"},
		{`[Red]\d#,##0.0;yyyy`, 1.25, "1.25"},
		{"USD 0.00", 3, "3"},
		{"0.00%", 0.125, "0.125"},
		{"General", 7, "7"},
	} {
		f := withRows(t, excelize.NewFile(), []any{"v"}, []any{c.serial})
		style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
		harness.Must(t, err)
		harness.Must(t, f.SetCellStyle("Sheet1", "A2", "A2", style))
		gives(reading(t, "v = string", saved(t, f)), c.want+"\n")
	}
}

func TestAColumnOfDatesTakesCellsAndText(t *testing.T) {
	day := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	file := saved(t, withRows(t, excelize.NewFile(), []any{"v"}, []any{day}, []any{"05/03/2026"}, []any{46000}, []any{day.Add(time.Hour)}))
	gives(reading(t, "v = date", file), "2026-03-04\n3,conversion_failed\n4,conversion_failed\n5,precision_loss\n")
	gives(reading(t, "column \"v\" {\ntype = date\nformat = \"%dd/%mm/%yyyy\"\n}", file), "2026-03-04\n2026-03-05\n4,conversion_failed\n5,precision_loss\n")
}

func TestHiddenCellsAreReadAndMergedOnesAreNotFilled(t *testing.T) {
	f := withRows(t, excelize.NewFile(), []any{"region", "n"}, []any{"north", 1}, []any{nil, 2}, []any{"south", 3})
	harness.Must(t, f.MergeCell("Sheet1", "A2", "A3"))
	harness.Must(t, f.SetRowVisible("Sheet1", 4, false))
	harness.Must(t, f.SetColVisible("Sheet1", "B", false))
	gives(reading(t, "region = nullable(string)\nn = int8", saved(t, f)), "north,1\n,2\nsouth,3\n")
}

func TestEmptyRowsAndHeaders(t *testing.T) {
	file := saved(t, withRows(t, excelize.NewFile(), []any{"a", "b"}, []any{1, "x"}, []any{}, []any{nil, "y"}, []any{" ", ""}))
	gives(reading(t, "a = int8", file), "1\n4,null_in_required\n")
	gives(reading(t, "a = nullable(int8)\nb = nullable(string)", file), "1,x\n,\n,y\n")
	gives(reading(t, "first = int8\nsecond = string", file, "header = false"), "1,x\n1,conversion_failed\n4,null_in_required\n")
	reading(t, "a = int8\nc = string", file).Fails(`in.xlsx: the sheet "Sheet1": row 1 has the columns "a, b", and lacks c`, "copy")
	reading(t, "a = int8", file, `sheet = "Q1"`).Fails(`it has no sheet "Q1", only "Sheet1"`, "copy")
	reading(t, "x = string", file).Fails("row 2 looks like the header", "copy")
	reading(t, "a = int8", saved(t, excelize.NewFile())).Fails("it is empty", "copy")
	reading(t, "a = int8", saved(t, excelize.NewFile(), excelize.Options{Password: "test"})).Fails("it is encrypted", "copy")
}

func TestOneOfSeveralSheetsIsNotGuessed(t *testing.T) {
	f := withRows(t, excelize.NewFile(), []any{"a"}, []any{1})
	_, err := f.NewSheet("Notes")
	harness.Must(t, err)
	reading(t, "a = int8", saved(t, f)).Fails(`it has the sheets "Sheet1", "Notes"; name one`, "copy")
}

func TestAManifestCountsTheRowsBelowTheHeader(t *testing.T) {
	file := saved(t, withRows(t, excelize.NewFile(), []any{"Title"}, []any{"a", "b"}, []any{1}, []any{}, []any{2}))
	p := reading(t, "a = int8", file, `manifest = "list.csv"`, "save = true")
	p.Write("list.csv", fmt.Sprintf("file,sha256,rows\nin.xlsx,%x,2\n", sha256.Sum256([]byte(file))))
	gives(p, "1\n2\n")
}
