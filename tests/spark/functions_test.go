package spark

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/sql"
	dialect "github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

// sample is a column of awkward values, or a constant.
type sample struct {
	name   string
	t      schema.Type
	values []string
}

var samples = []sample{
	{"amount", schema.DecimalOf(12, 3), []string{"-2.500", "0", "999999999.999", "20240229", "0.125", ""}},
	{"word", schema.Of(schema.String), []string{" ßa,É😀 a\t", `""`, "12.50", "2024-02-29", "abcab", ""}},
	{"n", schema.Of(schema.Int8), []string{"2", "0", "-128", "12", "", "1"}},
	{"part", schema.Of(schema.String), []string{"a", "b", `""`, "-", "", ","}},
	{"moment", schema.Of(schema.Timestamp), []string{"2024-03-31 02:30:00.5", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1582-10-10 12:00:00", "1969-12-31 23:59:59.25", ""}},
	{"day", schema.Of(schema.Date), []string{"2024-02-29", "9999-12-31", "0001-01-01", "2021-01-03", "", "1900-01-31"}},
	{"clock", schema.Of(schema.Time), []string{"00:00:00", "23:59:59.999999", "12:00:00", "", "01:02:03", "02:30:00"}},
	{"ratio", schema.Of(schema.Float64), []string{"1.005", "-0.5", "1e23", "5e-324", "", "0"}},
	{"flag", schema.Of(schema.Bool), []string{"true", "false", "", "true", "false", ""}},
	{"raw", schema.Of(schema.Binary), []string{"00ff", `""`, "c3a9", "", "41", "80"}},
}

// constants has the argument for a parameter, or a function's, that cannot take a column.
var constants = map[string]string{
	"places": "2", "digits": "12", "precision": "11", "scale": "2", "length": "5", "group": "1",
	"mode": "half_even", "unit": "month", "weekday": "sun", "origin": "THU", "format": "%yyyy%mm%dd",
	"pattern": "(a|é).", "matches.b": "(?i)é|^a", "regex_replace.new": "<$1>", "convert.to": "XY", "squeeze.characters": " a",
}

// callOnColumns returns the first call that both sides take, from the choices for the parameters that are still open.
func callOnColumns(f *expr.Function, texts []string, args []*expr.Expr) string {
	at := len(args)
	if at == len(f.Params) {
		return spelled(f, texts, args)
	}
	p := f.Params[at]
	for _, key := range []string{f.Name + "." + p.Name, p.Name} {
		if text, fixed := constants[key]; fixed && p.Takes.Includes(schema.Of(schema.String)) {
			return orShorter(f, texts, args, "'"+text+"'", expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: text}))
		} else if fixed {
			v, _ := schema.Parse(schema.Of(schema.Int64), []byte(text))
			return orShorter(f, texts, args, text, expr.LiteralOf(schema.Of(schema.Int64), v))
		}
	}
	for _, again := range []bool{false, true} {
		for i, s := range samples {
			if p.Takes.Includes(s.t) && slices.Contains(texts, s.name) == again {
				if call := orShorter(f, texts, args, s.name, expr.ColumnOf(vector.ID(i+1), s.t.OrNull(true))); call != "" {
					return call
				}
			}
		}
	}
	return ""
}

// orShorter goes on with one more argument or, if that leads nowhere, ends the call before it.
func orShorter(f *expr.Function, texts []string, args []*expr.Expr, text string, arg *expr.Expr) string {
	call := callOnColumns(f, append(slices.Clip(texts), text), append(slices.Clip(args), arg))
	if call == "" && f.Params[len(args)].Optional {
		return spelled(f, texts, args)
	}
	return call
}

func spelled(f *expr.Function, texts []string, args []*expr.Expr) string {
	e, err := f.Call("", slices.Clone(args)...)
	if err != nil {
		return ""
	}
	script := sql.NewScript(dialect.Dialect{}, sql.Run{})
	script.Begin(f.Name, 1)
	switch script.NewScope().Value(e); {
	case script.Stages[0].Refusals != nil:
		return ""
	case f.Operator && len(texts) == 2:
		return strings.Join(texts, " "+f.Name+" ")
	}
	return f.Name + "(" + strings.Join(texts, ", ") + ")"
}

const callingJob = `
schema "row" {
%s}
job "main" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    header    = false
    on_reject = "fail"
  }
  stage "transformer" "called" {
    input = source.rows
    columns {
%s    }
  }
  target "file" "out" {
    input = stage.called
    path  = "out.csv"
  }
}`

// checkCalls compares some expressions, by name, on the samples. A null stands for a reject too.
func checkCalls(t *testing.T, calls [][2]string) {
	var fields, columns, rows strings.Builder
	for _, s := range samples {
		fmt.Fprintf(&fields, "%s = nullable(%s)\n", s.name, s.t)
	}
	for row := range samples[0].values {
		var cells []string
		for _, s := range samples {
			if cell := s.values[row]; strings.Contains(cell, ",") {
				cells = append(cells, `"`+cell+`"`)
			} else {
				cells = append(cells, cell)
			}
		}
		rows.WriteString(strings.Join(cells, ",") + "\n")
	}
	for i, call := range calls {
		fmt.Fprintf(&columns, "c%d = %q\n", i, fmt.Sprintf("'\\n%s: ' + (string(try(%s)) ?? 'null')", call[0], call[1]))
	}
	p := harness.NewProject(t, fmt.Sprintf(callingJob, &fields, &columns), "in.csv", rows.String())
	harness.Equal(t, map[string]int64{"target.out": int64(len(samples[0].values))}, NewTwins(t, p.Dir).Agree(t, "main").Written)
}

// Wider draws of types and values, and the rejects' reasons, are in tests/expressions.
func TestEveryTranslatedFunction(t *testing.T) {
	Python(t)
	t.Parallel()
	var calls [][2]string
	for _, f := range expr.Functions() {
		if !sql.HasRule(dialect.Dialect{}, f.Name) || strings.HasPrefix(f.Name, "start_") && f.Family == "Run facts" {
			continue
		}
		call := callOnColumns(f, nil, nil)
		if f.Catches {
			call = f.Name + "(int8(amount))"
		} else if call == "" {
			t.Errorf("no call of %s could be made", f.Signature())
			continue
		}
		calls = append(calls, [2]string{f.Name, call})
	}
	for some := range slices.Chunk(calls, 90) {
		t.Run("from "+some[0][0], func(t *testing.T) {
			t.Parallel()
			checkCalls(t, some)
		})
	}
}
