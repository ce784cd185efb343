package migrate

import (
	"encoding/csv"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/tests/harness"
)

// corpus returns the folder of public exports, in which each password is PLANTEDSECRET.
func corpus(t testing.TB) string {
	folder, err := filepath.Abs("../../../shared/corpus/datastage")
	if _, absent := os.Stat(folder); absent != nil {
		t.Skip("the corpus is not beside the project")
	}
	harness.Must(t, err)
	return folder
}

func importPath(t *testing.T, path string) imported {
	t.Helper()
	export, err := datastage.Read(path)
	return importInto(t, export, err)
}

func TestCorpusConverts(t *testing.T) {
	folders, err := filepath.Glob(corpus(t) + "/[a-z]*")
	harness.Must(t, err)
	var all migrate.Report
	for _, folder := range folders {
		p, again := importPath(t, folder), importPath(t, folder)
		if harness.Equal(t, p.Files, again.Files); p.report() != again.report() {
			t.Errorf("%s is reported on in two ways", folder)
		}
		if strings.Contains(strings.ToUpper(p.source()+p.report()), "PLANTEDSECRET") {
			t.Errorf("a password of %s is in the output", folder)
		}
		all.Jobs = append(all.Jobs, p.Jobs...)
	}
	covered := all.Tally((*migrate.Entry).Covered)
	if t.Log(covered, all.Tally(func(*migrate.Entry) bool { return true })); covered.Of < 100 || 100*covered.Converted < 95*covered.Of {
		t.Errorf("only %s are converted", covered)
	}
}

func records(t *testing.T, text string, comma rune) [][]string {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes = comma, true
	all, err := reader.ReadAll()
	harness.Must(t, err)
	return all
}

var typeInHeader = regexp.MustCompile(`[|:][^"]*"`)

// plain returns one of MettleCI's files without the types in its header.
func plain(text string) string {
	header, rows, _ := strings.Cut(text, "\n")
	return typeInHeader.ReplaceAllString(header, `"`) + "\n" + rows
}

// byValue returns a file's rows, sorted, with their columns in the order of the names and each number in one form.
func byValue(t *testing.T, text string) (rows []string) {
	all := records(t, text, ',')
	for _, row := range all[1:] {
		for i, cell := range row {
			if number, ok := new(big.Rat).SetString(cell); ok {
				cell = number.String()
			}
			row[i] = all[0][i] + "=" + cell
		}
		slices.Sort(row)
		rows = append(rows, strings.Join(row, " "))
	}
	slices.Sort(rows)
	return rows
}

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n")))
}

// Each case has what DataStage itself wrote.
func TestCorpusCases(t *testing.T) {
	for _, c := range records(t, harness.Read(t, corpus(t), "CASES.tsv"), '\t')[1:] {
		folder, export, job, inputs, expected, rows := filepath.Join(corpus(t), c[0]), c[1], c[2], c[3], c[4], c[5]
		t.Run(job, func(t *testing.T) {
			p, typed := importPath(t, filepath.Join(folder, export)), strings.Contains(expected, "unittest/")
			target, file, _ := strings.Cut(expected, "=")
			p.Bound = map[string]string{target: "got.csv"}
			for input := range strings.SplitSeq(inputs, ";") {
				stage, path, _ := strings.Cut(input, "=")
				if p.Bound[stage] = filepath.Join(folder, path); typed {
					p.Project.Write(stage+".csv", plain(harness.Read(t, folder, path)))
					p.Bound[stage] = stage + ".csv"
				}
			}
			p.Succeeds(job)
			if typed {
				want := byValue(t, plain(harness.Read(t, folder, file)))
				harness.Equal(t, rows, strconv.Itoa(len(want)))
				harness.Equal(t, want, byValue(t, p.Read("got.csv")))
				return
			}
			want := sortedLines(harness.Read(t, folder, file))
			undamaged := slices.DeleteFunc(slices.Clone(want), func(line string) bool { return strings.Contains(line, ",2147483647,") })
			if harness.Equal(t, undamaged, sortedLines(p.Read("got.csv"))); len(undamaged) < len(want) {
				rejected := p.Read("rejects/" + job + "/Customer_Transactions_2.csv")
				harness.Equal(t, [2]int{14, 14}, [2]int{len(want) - len(undamaged), strings.Count(rejected, "int32")})
			}
		})
	}
}
