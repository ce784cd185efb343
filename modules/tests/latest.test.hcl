job "latest" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  stage "container" "newest" {
    container  = module.std.latest
    input      = source.rows
    parameters = { keys = ["id"], order = ["day"] }
  }

  target "file" "kept" {
    input = stage.newest
    path  = "out/kept.csv"
  }

  target "file" "older" {
    input = stage.newest.superseded
    path  = "out/older.csv"
  }
}

test "a null is oldest, and of equals the later wins" {
  job = job.latest

  given "source.rows" {
    rows = <<-CSV
      id,day,balance
      A,2026-01-02,1
      A,,2
      B,2026-01-01,3
      B,2026-01-01,4
    CSV
  }

  expect "stage.newest" { rows = "id,balance\nA,1\nB,4" }
  expect "target.older" { count = 2 }
}
