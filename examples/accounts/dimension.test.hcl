test "the sample gives the expected rows" {
  job = job.dimension

  given "source.today" { file = "data/accounts_today.csv" }
  given "source.history" { file = "data/account_history.csv" }
  given "source.loans" { file = "data/loans.csv" }

  expect "target.history" {
    file    = "expected/account_history.csv"
    ordered = true
  }

  expect "target.instalments" {
    file    = "expected/instalments.csv"
    ordered = true
  }
}
