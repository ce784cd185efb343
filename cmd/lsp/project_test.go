package lsp

const shared = `module "std" { source = "std" }

schema "order" {
  id       = int64
  customer = string
  amount   = decimal(12, 2)
}

schema "customer" {
  code   = string
  region = nullable(string)
}

parameter_set "paths" {
  parameter "landing" {
    type        = string
    default     = "s3cret-place"
    description = "Where feeds arrive."
  }
}

connection "warehouse" { url = "sqlite:warehouse.db" }

function "net" {
  description = "Less the tax."
  argument "gross" { type = decimal(12, 2) }
  returns = decimal(20, 4)
  value   = "gross * 0.8"
}
`

// jobStart ends on line 12, counting from 0.
const jobStart = `job "load" {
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

`

func inJob(stages string) string { return jobStart + "  " + stages + "\n}\n" }

// inStage returns a job with a stage of some kind that reads the orders. What is given starts on line 15.
func inStage(kind, body string) string {
	return inJob(`stage "` + kind + `" "it" {` + "\n    input = source.orders\n    " + body + "\n  }")
}

func inSequence(steps string) string {
	return `sequence "nightly" {
  parameter "day" { type = date }
  step "command" "fetch" { run = ["true"] }
  step "command" "aside" { run = ["true"] }
  ` + steps + "\n}\n"
}

// sound has no diagnostics.
const sound = jobStart + `  stage "transformer" "priced" {
    input = source.orders
    columns { net = "net(amount)" }
  }
  target "file" "out" {
    input = stage.priced
    path  = "out.csv"
  }
  target "file" "regions" {
    input = source.customers
    path  = "regions.csv"
  }
}
`
