test "the sample gives the expected rows" {
  job = job.audit

  given "source.expenses" { file = "data/expenses.csv" }

  expect "target.audit" {
    file    = "expected/audit.csv"
    ordered = true
  }

  expect "target.review_days" {
    file    = "expected/review_days.csv"
    ordered = true
  }
}
