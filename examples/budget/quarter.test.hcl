test "the sample gives the expected rows" {
  job = job.quarter

  given "source.plan" { file = "data/plan.csv" }
  given "source.expenses" { file = "data/expenses.csv" }

  expect "target.plan_by_month" {
    file    = "expected/plan_by_month.csv"
    ordered = true
  }

  expect "target.spent" {
    file    = "expected/spent.csv"
    ordered = true
  }
}
