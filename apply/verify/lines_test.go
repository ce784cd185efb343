package verify

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/apply/verdict"
)

func TestFilesAreComparedRowByRow(t *testing.T) {
	for name, c := range map[string]struct {
		engine, oracle string
		ordered        bool
		want           *verdict.Difference
	}{
		"equal":                    {"a\nb\n", "a\nb\n", true, nil},
		"in any order":             {"a\nb\n", "b\na\n", false, nil},
		"bytes that are not UTF-8": {"a\xff\xfeb\n", "a\U0010FFFFb\n", true, nil},
		"out of order": {"a\nb\nc\n", "a\nc\nb\n", true, &verdict.Difference{
			Cause: "the rows are the same, but their order differs from row 2 on", Engine: []string{"b", "c"}, Oracle: []string{"c", "b"},
		}},
		"a row twice": {"a\na\nb\n", "a\nb\nb\n", false, &verdict.Difference{
			Cause: "rows that only the engine has: 1; only DuckDB: 1", Engine: []string{"a"}, Oracle: []string{"b"},
		}},
		"null and empty": {"\n", "\"\"\n", true, &verdict.Difference{
			Cause: "rows that only the engine has: 1; only DuckDB: 1", Engine: []string{""}, Oracle: []string{`""`},
		}},
		"lines inside a row": {"\"a\nb\"\n\"c\nd\"\n", "\"a\nd\"\n\"c\nb\"\n", false, &verdict.Difference{
			Cause: "rows that only the engine has: 2; only DuckDB: 2", Engine: []string{"\"a\nb\"", "\"c\nd\""}, Oracle: []string{"\"a\nd\"", "\"c\nb\""},
		}},
		"lost rows": {"", "1\n2\n3\n4\n5\n6\n", true, &verdict.Difference{
			Cause: "rows that only the engine has: 0; only DuckDB: 6", Oracle: []string{"1", "2", "3", "4", "5"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				if err != nil {
					t.Fatal(err)
				}
			}
			write := func(content string) (string, digest) {
				path := filepath.Join(t.TempDir(), "rows")
				must(os.WriteFile(path, []byte(content), 0o666))
				d, err := digestOf(path)
				must(err)
				return path, d
			}
			enginePath, engine := write(c.engine)
			oraclePath, oracle := write(c.oracle)
			var got *verdict.Difference
			if !engine.matches(oracle, c.ordered) {
				got = &verdict.Difference{}
				must(explain(got, enginePath, oraclePath))
			}
			if difference := cmp.Diff(c.want, got); difference != "" {
				t.Errorf("(-want +got):\n%s", difference)
			}
		})
	}
}
