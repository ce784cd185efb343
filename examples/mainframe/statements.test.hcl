test "the sample gives the expected rows" {
  job = job.statements

  given "source.statements" { file = "data/statements.dat" }

  expect "target.day" {
    file    = "expected/day.csv"
    ordered = true
  }

  expect "target.postings" {
    file    = "expected/postings.csv"
    ordered = true
  }

  expect "target.bad_records" {
    file    = "expected/bad_records.csv"
    ordered = true
  }
}
