test "the sample gives the expected rows" {
  job = job.load_branches

  given "source.yesterday" { file = "data/managers_2026-03-30.csv" }
  given "source.today" { file = "data/managers_2026-03-31.csv" }
  given "source.dimension" { file = "data/branch_dimension.csv" }

  expect "target.branch_dimension" {
    file    = "expected/branch_dimension.csv"
    ordered = true
  }

  expect "target.closed" {
    file    = "expected/closed_branches.csv"
    ordered = true
  }

  expect "target.review" {
    file    = "expected/branch_review.csv"
    ordered = true
  }
}
