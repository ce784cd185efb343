job "delta" {
  source "file" "before" {
    path      = "before.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  source "file" "after" {
    path      = "after.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  stage "container" "changes" {
    container  = module.std.delta
    inputs     = { before = source.before, after = source.after }
    parameters = { keys = ["id"], ignore = ["day"], max_deletes = 1 }
  }

  target "file" "changes" {
    input = stage.changes
    path  = "out/changes.csv"
  }
}

test "an ignored column makes no change" {
  job = job.delta

  given "source.before" { rows = "id,day,balance\nA,2026-01-01,1\nB,2026-01-01,2\nC,2026-01-01,3" }
  given "source.after" { rows = "id,day,balance\nA,2026-01-02,1\nB,2026-01-02,5\nD,2026-01-02,4" }

  expect "target.changes" {
    rows    = "id,change_code\nB,3\nC,2\nD,1"
    ordered = true
  }
}

test "an extract that is cut short fails the job" {
  job   = job.delta
  error = "plausible"

  given "source.before" { rows = "id\nA\nB\nC" }
  given "source.after" { rows = "id\nA" }
}
