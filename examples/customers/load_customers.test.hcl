test "the sample gives the expected rows" {
  job = job.load_customers

  given "source.updates" { file = "data/updates.csv" }
  given "source.trailer" { file = "data/updates_trailer.csv" }
  given "source.branches" { file = "data/branches.csv" }

  expect "target.customers" {
    file    = "expected/customers.csv"
    ordered = true
  }

  expect "target.for_analysts" {
    file    = "expected/for_analysts.csv"
    ordered = true
  }

  expect "target.review" {
    file    = "expected/review.csv"
    ordered = true
  }
}
