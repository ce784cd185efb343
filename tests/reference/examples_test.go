package reference

import (
	"fmt"
	"testing"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

const sampleSchemas = `schema "order" {
  id       = int64
  customer = string
  day      = date
  amount   = decimal(12, 2)
  note     = nullable(string)
}

schema "region" {
  region = string
}

schema "customer" {
  customer = string
  region   = string
}
`

const sampleJob = `
module "std" { source = "std" }
connection "warehouse" { url = "sqlite:warehouse.db" }
connection "kafka" { url = "kafka://kafka.example.com" }
connection "shop" { url = "https://shop.example.com/api" }
connection "mq" { url = "amqp://mq.example.com" }
job "sample" {
  parameter "day" { type = date }
  source "file" "orders" {
    path      = "orders.csv"
    schema    = schema.order
    on_reject = "fail"
  }
  source "file" "customers" {
    path      = "customers.csv"
    schema    = schema.customer
    on_reject = "fail"
  }
%s
}`

const sampleSequence = `
connection "mail" { url = "smtp://mail.example.com" }
sequence "other" {
  parameter "day" { type = date }
  step "command" "rest" { run = ["true"] }
}
sequence "sample" {
  parameter "day" { type = date }
%s
}`

func checkPlans(t *testing.T, example string) {
	checkProject(t, example, fmt.Sprintf(sampleJob, example))
}

func TestStepExamplesPlan(t *testing.T) {
	for _, kind := range sequence.Kinds() {
		checkProject(t, kind.Example, fmt.Sprintf(sampleJob+sampleSequence, "", kind.Example))
	}
}

func checkProject(t *testing.T, example, project string) {
	module, options := harness.Load(t, harness.Source(sampleSchemas+project))
	diags, err := sequence.Validate(module, options)
	harness.Must(t, err)
	for _, d := range diags {
		if d.Code != diag.UnreadOutput {
			t.Errorf("%s\n%s", example, harness.Describe(diag.List{d}))
		}
	}
}

func TestStageExamplesPlan(t *testing.T) {
	for _, kind := range stage.Kinds {
		checkPlans(t, kind.Example)
	}
}

func TestPlaceExamplesPlan(t *testing.T) {
	for _, f := range rowexpr.PlaceFunctions {
		checkPlans(t, fmt.Sprintf(`stage "transformer" "placed" {
		  input     = source.orders
		  partition = single
		  sort      = ["day"]
		  where     = %q
		}`, f.Example))
	}
}

func TestFunctionExamples(t *testing.T) {
	for _, f := range expr.Functions() {
		if got := harness.Evaluate(t, "transformer", f.Example, "int64", "0"); got[0] != f.Gives {
			t.Errorf("%s gives %s, want %s", f.Example, got[0], f.Gives)
		}
	}
}

const sampleValuesInWords = "1.50, null, 4.00 and 1.50 in turn"

func TestAggregateExamples(t *testing.T) {
	for _, f := range aggregate.Functions {
		if got := harness.Evaluate(t, "aggregator", f.Example, "nullable(decimal(5, 2))", "1.50", "", "4.00", "1.50"); got[0] != f.Gives {
			t.Errorf("%s gives %s, want %s", f.Example, got[0], f.Gives)
		}
	}
}
