schema "trailer" { rows = int64 }

job "trailer" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  source "file" "trailer" {
    path      = "trailer.csv"
    schema    = schema.trailer
    on_reject = "fail"
  }

  stage "container" "counted" {
    container  = module.std.trailer_count
    inputs     = { rows = source.rows, trailer = source.trailer }
    parameters = { count = "rows" }
  }

  target "file" "rows" {
    input = stage.counted
    path  = "out/rows.csv"
  }
}

test "a trailer with the right count lets the rows pass" {
  job = job.trailer

  given "source.rows" { rows = "id\nA\nB" }
  given "source.trailer" { rows = "rows\n2" }

  expect "target.rows" { rows = "id\nA\nB" }
}

test "a wrong count fails the job" {
  job   = job.trailer
  error = "trailer_count"

  given "source.rows" { rows = "id\nA\nB" }
  given "source.trailer" { rows = "rows\n3" }
}

test "a missing trailer fails the job" {
  job   = job.trailer
  error = "stage.counted/"

  given "source.rows" { rows = "id\nA" }
}
