package expressions

import (
	"cmp"
	"fmt"
	"testing"

	oracle "github.com/partita-etl/partita/plan/sql"
	dialect "github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/spark"
)

func TestEngineAgreesWithSpark(t *testing.T) {
	spark.Sweep(t)
	t.Run("functions", func(t *testing.T) { checkFunctions(t, inSpark{}) })
	t.Run("text", func(t *testing.T) { checkAwkwardText(t, inSpark{}) })
	t.Run("reading", func(t *testing.T) { checkReading(t, inSpark{}) })
	t.Run("formats", func(t *testing.T) { checkFormats(t, inSpark{}) })
	t.Run("floats", func(t *testing.T) { checkFloats(t, inSpark{}) })
	t.Run("aggregates", func(t *testing.T) { checkAggregates(t, inSpark{}) })
}

type inSpark struct{ dialect.Dialect }

func (d inSpark) table(s *sampleTable) string {
	columns := []oracle.Named{{Value: "id", Name: "n"}}
	for _, c := range s.columns {
		text := fmt.Sprintf("string(unhex(nullif(get(split('%s', ','), int(id)), 'null')))", c.cells)
		columns = append(columns, oracle.Named{Value: d.FromText(text, c.Type), Name: oracle.Column(c.Column)})
	}
	return d.Selected(fmt.Sprintf("range(0, %d, 1, 1)", s.batch.Rows), columns)
}

func (d inSpark) ask(t *testing.T, result oracle.Result, table string, _ *sampleTable) [][]*string {
	value := "string(" + result.SQL + ")"
	switch result.Type.Kind {
	case schema.Binary:
		value = "hex(" + result.SQL + ")"
	case schema.Time:
		value = "replace(" + value + ", '1970-01-01 ')"
	}
	query := dialect.Query(d.Selected(d.Ordered(table, []string{"n"}), []oracle.Named{{Value: value}, {Value: cmp.Or(result.Fault, "NULL")}}))
	answer := spark.Query(t, query)
	if answer.Crash != "" {
		t.Fatalf("%s\n%s", answer.Crash, query)
	}
	return answer.Rows
}
