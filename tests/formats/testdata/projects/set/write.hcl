job "write" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.row
    on_reject = "fail"
  }

  source "file" "rates" {
    path      = "rates.csv"
    schema    = schema.rate
    on_reject = "fail"
  }

  target "dataset" "sorted" {
    input     = source.rows
    partition = hash("id")
    sort      = ["id"]
    path      = "sets/sorted.ds"
  }

  target "lookup_file_set" "rates" {
    input = source.rates
    path  = "sets/rates.fs"
    keys  = ["currency"]
    from  = "since"
  }
}

job "append" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.row
    on_reject = "fail"
  }

  target "file_set" "twice" {
    input = source.rows
    path  = "sets/twice.fs"
    mode  = "append"
  }
}
