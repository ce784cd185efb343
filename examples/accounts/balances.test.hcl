test "the sample gives the expected rows" {
  job = job.balances

  given "source.accounts" { file = "data/accounts_today.csv" }
  given "source.ledger" { file = "data/balances.csv" }

  expect "target.balances" {
    file    = "expected/balances.csv"
    ordered = true
  }

  expect "target.orphans" {
    file    = "expected/orphan_balances.csv"
    ordered = true
  }
}
