test "the sample gives the expected rows" {
  job = job.pay_claims

  given "source.claims" { file = "data/claims.xlsx" }
  given "source.approvals" { file = "data/approvals.jsonl" }

  expect "target.unreadable" {
    file    = "expected/unreadable.csv"
    ordered = true
  }
}
