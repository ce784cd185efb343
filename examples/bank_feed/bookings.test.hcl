test "the sample gives the expected rows" {
  job = job.post_bookings

  given "source.bookings" { file = "data/bookings.txt" }

  expect "target.review" {
    file    = "expected/review.csv"
    ordered = true
  }
}
