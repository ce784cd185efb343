test "the sample gives the expected rows" {
  job = job.load_payments

  given "source.feed" { file = "data/feed.psv" }
  given "source.ledger" { file = "data/ledger.csv" }

  expect "target.payments" {
    file    = "expected/payments.csv"
    ordered = true
  }

  expect "target.notices" {
    file    = "expected/notices.csv"
    ordered = true
  }
}
