test "the sample gives the expected rows" {
  job = job.load_orders

  given "source.lines" { file = "data/orders_2026-03-31_*.csv" }
  given "source.customers" { file = "data/customers.csv" }
  given "source.products" { file = "data/products.csv" }

  expect "target.totals" {
    file    = "expected/totals.csv"
    ordered = true
  }

  expect "target.for_review" {
    file    = "expected/review.csv"
    ordered = true
  }
}
