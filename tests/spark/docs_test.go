package spark

import (
	"regexp"
	"slices"
	"testing"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/plan/sql"
	dialect "github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/tests/harness"
)

func TestDocsListTheRefusedFunctions(t *testing.T) {
	var refused, listed []string
	for _, f := range expr.Functions() {
		if !sql.HasRule(dialect.Dialect{}, f.Name) {
			refused = append(refused, "`"+f.Name+"`")
		}
	}
	row := regexp.MustCompile(`(?m)^\| functions \|.*`).FindString(harness.Read(t, "../../docs", "spark.md"))
	listed = regexp.MustCompile("`[^`]+`").FindAllString(row, -1)
	harness.Equal(t, slices.Sorted(slices.Values(refused)), slices.Sorted(slices.Values(listed)))
}
