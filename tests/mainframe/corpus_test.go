package mainframe

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	ebcdic    = "encoding = \"ibm037\"\n"
	ascii     = "encoding = \"ascii\"\n"
	exclusive = "records = \"rdw\"\nlength_includes_prefix = false\n"
	little    = exclusive + "prefix = \"00LH\"\n"

	// TAXPAYER-STR is a binary number in some records, which no encoding makes text.
	segments = `
	record "company" {
	  field  = "segment-id"
	  values = ["C"]
	  omit   = ["taxpayer-str"]
	}
	record "contact" {
	  field   = "SEGMENT_ID"
	  pattern = "P.*"
	  layout  = ["contacts"]
	}`
)

func typed(pairs ...string) (blocks string) {
	for pair := range slices.Chunk(pairs, 2) {
		blocks += fmt.Sprintf("record %q {\nfield = \"segment-id\"\nvalues = [%q]\nlayout = [%[1]q]\n}\n", pair[1], pair[0])
	}
	return blocks
}

// dataSet is a file of github.com/AbsaOSS/cobrix, and the first rows that Cobrix reads from it.
type dataSet struct {
	data, copybook, expected, settings string

	sorted  bool           // Cobrix's test has put the rows in another order
	records int            // in the file
	rejects map[int]string // by number: the records in which Cobrix makes a bad value null, and the field that we reject them for
}

var dataSets = []dataSet{
	{data: "test1_data/*", copybook: "test1_copybook", expected: "test1_expected/test1", settings: ebcdic + `layout = ["company-id-num", "company-id-str"]`, records: 10},
	{data: "test3_data/*", copybook: "test3_copybook", expected: "test3_expected/test3", settings: ebcdic, records: 1000},
	{data: "test4_data/*", copybook: "test4_copybook", expected: "test4_expected/test4", settings: ascii + little + segments, records: 1000},
	{data: "test4a_data/*", copybook: "test4_copybook", expected: "test4_expected/test4a", settings: "encoding = \"latin-1\"\n" + little + segments, records: 1000},
	{data: "test5_data/*", copybook: "test5_copybook", expected: "test5_expected/test5c", settings: ebcdic + little + segments, records: 1000},
	{data: "test5b_data/*", copybook: "test5_copybook", expected: "test5_expected/test5b", settings: ebcdic + exclusive + segments, records: 1000},
	{data: "test5b_data/*", copybook: "test5d_copybook", expected: "test5_expected/test5d", settings: ebcdic + exclusive + "prefix_in_copybook = true" + segments, records: 1000},
	{data: "test6_data/*", copybook: "test6_copybook", expected: "test6_expected/test6", settings: ebcdic + `floats = "ieee"`, records: 100},
	{data: "test7_data/*", copybook: "test7_fillers", expected: "test7_expected/test7a", settings: ebcdic + `layout = ["company_name", "str1", "address", "str4", "contact_person"]`, records: 1000, sorted: true},
	{data: "test8_data/*", copybook: "test8_copybook", expected: "test8_expected/test8_non_printable", settings: ebcdic, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp037_ext", settings: ebcdic, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp273", settings: `encoding = "ibm273"`, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp500", settings: `encoding = "ibm500"`, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp1140", settings: `encoding = "ibm1140"`, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp1141", settings: `encoding = "ibm1141"`, records: 1000},
	{data: "test9_data/*", copybook: "test9_copybook", expected: "test9_expected/test9_cp1148", settings: `encoding = "ibm1148"`, records: 1000},
	{data: "test10_data/*", copybook: "test10_copybook", expected: "test10_expected/test10", settings: ascii, records: 1},
	{data: "test12_data/*", copybook: "test12_copybook", expected: "test12_expected/test12", settings: ascii + `layout = ["record-a", "record-b"]`, records: 1},
	{data: "test13a_data/*", copybook: "test13a_file_header_footer", expected: "test13_expected/test13a", settings: ebcdic + "header_bytes = 10\ntrailer_bytes = 12", records: 50, sorted: true},
	{data: "test13b_data/*", copybook: "test13b_vrl_file_headers", expected: "test13_expected/test13b", settings: ebcdic + exclusive + "header_bytes = 100\ntrailer_bytes = 120" + segments, records: 20},
	{data: "test14_data/*", copybook: "test14_copybook", expected: "test14_expected/test14", settings: ebcdic + "records = \"rdw\"\nprefix = \"00LH\"" + segments, records: 100},
	{data: "test16_data/*", copybook: "test16_fix_len_segments", expected: "test16_expected/test16", settings: ebcdic + typed("C", "company", "P", "person", "B", "po-box"), records: 50},
	{data: "test17/*", copybook: "test17_hierarchical", expected: "test17_expected/test17a",
		records: 951, settings: ebcdic + little + "padded_numbers = true\n" + typed("1", "company", "2", "dept", "3", "employee", "4", "office", "5", "customer", "6", "contact", "7", "contract")},
	// Its sixth record has spaces in numbers, which Cobrix makes null in two fields and zero in a third. The seventh has letters there.
	{data: "test19_display_num/*", copybook: "test19_display_num", expected: "test19_display_num_expected/test19", settings: ebcdic, records: 7,
		rejects: map[int]string{6: "WS-DATE-NUM", 7: "WS-DATE-NUM"}},
	{data: "test21_data/*", copybook: "test21_copybook", expected: "test21_expected/test21", settings: ascii + `records = "counted"`, records: 5},
}

func corpus(t *testing.T) string {
	dir, err := filepath.Abs("../../../shared/corpus/cobrix")
	harness.Must(t, err)
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the corpus is not beside the project")
	}
	return dir
}

func TestCobrixCorpus(t *testing.T) {
	dir := corpus(t)
	for _, set := range dataSets {
		t.Run(filepath.Base(set.expected), func(t *testing.T) {
			var outputs []string
			for _, block := range strings.Split(set.settings, `record "`)[1:] {
				outputs = append(outputs, block[:strings.IndexByte(block, '"')])
			}
			job := reading(filepath.Join(dir, set.data), set.settings+"\nline_column = \"record_number\"", ".jsonl", outputs...)
			p := harness.NewProject(t, job, "record.cpy", harness.Read(t, dir, set.copybook+".cob"))
			p.Succeeds("read")
			if outputs == nil {
				outputs = []string{"rows"}
			}
			rows, rejects := map[string]map[string]any{}, objects(t, p.Read("rejects.jsonl"))
			for _, output := range outputs {
				for _, row := range objects(t, p.Read(output+".jsonl")) {
					rows[fmt.Sprint(row["record_number"])] = row
					delete(row, "record_number")
				}
			}
			if len(rejects) != len(set.rejects) || len(rows)+len(rejects) != set.records {
				t.Fatalf("%d rows and %d rejects, want %d records and %d rejects\n%.600s", len(rows), len(rejects), set.records, len(set.rejects), p.Read("rejects.jsonl"))
			}
			for i, record := range objects(t, harness.Read(t, dir, set.expected+".txt")) {
				want := map[string]any{}
				if flatten(want, nil, "", record); set.rejects[i+1] == "" {
					set.takeMatch(t, rows, i+1, want)
					continue
				}
				field := set.rejects[i+1]
				if _, has := want[strings.ToLower(strings.ReplaceAll(field, "-", "_"))]; has || !slices.ContainsFunc(rejects, func(r map[string]any) bool {
					return fmt.Sprint(r["source_line"]) == strconv.Itoa(i+1) && strings.Contains(fmt.Sprint(r["reject_detail"]), "field "+field)
				}) {
					t.Errorf("record %d should be rejected for %s, which Cobrix leaves null", i+1, field)
				}
			}
		})
	}
}

// flatten gives each of Cobrix's values the names that its column may have.
func flatten(into map[string]any, path []string, subscripts string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			flatten(into, append(slices.Clip(path), strings.ToLower(name)), subscripts, value[name])
		}
	case []any:
		for i, element := range value {
			flatten(into, path, subscripts+"_"+strconv.Itoa(i+1), element)
		}
	default:
		for i := range path {
			into[strings.Join(path[i:], "_")+subscripts] = value
		}
	}
}

// printable drops control characters, and the spaces that Cobrix makes of some of them.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == ' ' {
			return -1
		}
		return r
	}, s)
}

// takeMatch removes the row that is as Cobrix has it.
func (set dataSet) takeMatch(t *testing.T, rows map[string]map[string]any, number int, want map[string]any) {
	for at, row := range rows {
		if (set.sorted || at == strconv.Itoa(number)) && difference(row, want) == "" {
			delete(rows, at)
			return
		}
	}
	t.Fatalf("no row is Cobrix's record %d; in that of its number, %s", number, difference(rows[strconv.Itoa(number)], want))
}

func difference(row, want map[string]any) string {
	for name, got := range row {
		same := got == want[name]
		ours, _ := new(big.Rat).SetString(fmt.Sprint(got))
		theirs, _ := new(big.Rat).SetString(fmt.Sprint(want[name]))
		if text, isText := got.(string); isText {
			expected, _ := want[name].(string)
			if same = strings.TrimLeft(text, " ") == expected; strings.HasSuffix(name, "_np") || strings.ContainsFunc(text+expected, unicode.IsControl) {
				same = printable(text) == printable(expected)
			}
		} else if ours != nil && theirs != nil && name == "float_01" { // the two print a float32 with other digits
			a, _ := ours.Float32()
			b, _ := theirs.Float32()
			same = math.Float32bits(a) == math.Float32bits(b)
		} else if ours != nil && theirs != nil {
			same = ours.Cmp(theirs) == 0
		}
		if !same {
			return fmt.Sprintf("%s is %+q, want %+q", name, got, want[name])
		}
	}
	return ""
}

// In test25, a letter says how many elements there are, by a table that only Cobrix's options have.
func TestCobrixCountsByLetterAreRefused(t *testing.T) {
	dir := corpus(t)
	p := harness.NewProject(t, reading(filepath.Join(dir, "test25_data/*"), ascii, ".csv"), "record.cpy", harness.Read(t, dir, "test25_copybook.cob"))
	module, options := harness.Load(t, os.DirFS(p.Dir))
	diags, err := sequence.Validate(module, options)
	if harness.Must(t, err); !strings.Contains(harness.Describe(diags), "DEPENDING ON a field that is not a whole number") {
		t.Errorf("got %s", harness.Describe(diags))
	}
}
