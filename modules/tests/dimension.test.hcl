schema "version" {
  key        = int64
  id         = string
  balance    = decimal(8, 2)
  valid_from = date
  valid_to   = nullable(date)
}

schema "change" {
  id      = string
  day     = nullable(date)
  balance = decimal(8, 2)
}

job "dimension" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.change
    on_reject = "fail"
  }

  source "file" "dimension" {
    path      = "dimension.csv"
    schema    = schema.version
    on_reject = "fail"
  }

  stage "container" "history" {
    container  = module.std.type2_dimension
    inputs     = { rows = source.rows, dimension = source.dimension }
    parameters = { keys = ["id"], surrogate_key = "key", as_of = "day", tracked = ["balance"] }
  }

  target "file" "history" {
    input = stage.history
    path  = "out/history.csv"
  }

  target "file" "review" {
    input = stage.history.review
    path  = "out/review.csv"
  }
}

test "a tracked change ends a version and starts the next" {
  job = job.dimension

  given "source.dimension" { rows = "key,id,balance,valid_from\n1,A,10,2026-01-01\n2,B,20,2026-01-01" }
  given "source.rows" { rows = "id,day,balance\nA,2026-02-01,11\nB,2026-02-01,20\nC,,30" }

  expect "target.history" {
    rows = <<-CSV
      key,id,balance,valid_from,valid_to
      1,A,10,2026-01-01,2026-02-01
      3,A,11,2026-02-01,
      2,B,20,2026-01-01,
    CSV
  }

  expect "target.review" { rows = "id,reject_reason\nC,undated" }
}
