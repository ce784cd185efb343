test "the sample gives the expected rows" {
  job = job.changes

  given "source.yesterday" { file = "data/accounts_yesterday.csv" }
  given "source.today" { file = "data/accounts_today.csv" }

  expect "target.delta" {
    file    = "expected/delta.csv"
    ordered = true
  }

  expect "target.limits" {
    file    = "expected/limit_changes.csv"
    ordered = true
  }
}
