package expressions

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	oracle "github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

const groupCount = 60

// folded returns the engine's outcome for each group. Two accumulators each take some rows, and are then merged.
func folded(f *aggregate.Function, arg schema.Type, values *vector.Vector) (outcomes []string) {
	groups, positions := make([]int32, values.Len()), make([]int64, values.Len())
	for row := range groups {
		groups[row], positions[row] = int32(row%groupCount), int64(row)
	}
	result := f.Result(arg)
	var parts []aggregate.Accumulator
	for _, rows := range [][2]int{{0, len(groups) / 2}, {len(groups) / 2, len(groups)}} {
		part, window := f.New(arg, result), vector.New(arg)
		if positional, ok := part.(aggregate.Positional); ok {
			positional.SetPositions(positions[rows[0]:rows[1]])
		}
		window.Window(values, rows[0], rows[1])
		part.Resize(groupCount)
		part.Add(groups[rows[0]:rows[1]], window)
		parts = append(parts, part)
	}
	parts[0].Merge(groups[:groupCount], parts[1], groups[:groupCount])
	for group := range groupCount {
		outcome := "rejected: overflow"
		if v := vector.New(result); parts[0].Result(v, group, group+1) {
			outcome = shown(result, v.Value(0))
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func (t trial) fold(f *aggregate.Function, from sampler) {
	table := newSampleTable(groupCount + t.r.IntN(5*groupCount))
	arg := table.add(t.r, from)
	scope, totals := t.newScope(), []string{"min(n) AS n"}
	result := f.Result(arg.Type)
	outcome := scope.Aggregate(f.Name)(&oracle.Call{
		Scope: scope, Name: f.Name, Args: []oracle.Operand{scope.Value(arg).Operand}, Type: result, Order: "n",
		Total: func(total string) string {
			totals = append(totals, fmt.Sprintf("%s AS t%d", total, len(totals)))
			return fmt.Sprintf("t%d", len(totals)-1)
		},
	})
	if scope.Stages[0].Refusals != nil {
		return
	}
	grouped := fmt.Sprintf("(SELECT %s FROM %s GROUP BY n %% %d)", strings.Join(totals, ", "), t.system.table(table), groupCount)
	want := t.ask(oracle.Result{Operand: oracle.Operand{SQL: scope.Cast(outcome.Value, result), Type: result}, Fault: outcome.Fault}, scope.Over(grouped), table)
	for group, got := range folded(f, arg.Type, table.batch.Vectors[arg.Column]) {
		// Spark fails a job whose total outgrows 38 digits on the way, even if it would have come back.
		if _, isSpark := t.system.(inSpark); isSpark && arg.Type.Precision == schema.MaxPrecision && want[group] == "rejected: overflow" {
			continue
		}
		if got != want[group] {
			t.Errorf("%s(%s %s) is %s, but its rule gives %s", f.Name, arg.Type, members(arg, table, group), got, want[group])
			return
		}
	}
}

func members(arg *expr.Expr, table *sampleTable, group int) (values []string) {
	for rows := range slices.Chunk(evaluated(arg, &table.batch)[group:], groupCount) {
		values = append(values, rows[0])
	}
	return values
}

func TestAggregatesAgreeWithRules(t *testing.T) { checkAggregates(t, connect(t)) }

func checkAggregates(t *testing.T, on system) {
	cancelling := sampler{Type: schema.Of(schema.Float64), draw: joined("|-", "1e308|1e100|99999999|1|1e-300|0").draw}
	for _, f := range aggregate.Functions {
		if f.New == nil || on.Aggregate(f.Name) == nil {
			continue // the planner writes it in terms of others, or the dialect refuses it
		}
		t.Run(f.Name, func(t *testing.T) {
			trial := newTrial(t, on)
			for _, from := range slices.Concat(numberSamplers, temporalSamplers, otherSamplers, []sampler{cancelling}) {
				if f.Takes.Includes(from.Type) {
					trial.fold(f, from)
				}
			}
		})
	}
}
