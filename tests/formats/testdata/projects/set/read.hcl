job "read" {
  source "dataset" "sorted" { path = "sets/sorted.ds" }
  source "file_set" "twice" { path = "sets/twice.fs" }
  source "lookup_file_set" "rates" { path = "sets/rates.fs" }

  source "file" "sales" {
    path      = "sales.csv"
    schema    = schema.sale
    on_reject = "fail"
  }

  stage "lookup" "rated" {
    input = source.sales

    reference "rate" {
      input   = source.rates
      keys    = ["currency"]
      at      = "day"
      from    = "since"
      take    = ["rate"]
      on_miss = "continue"
    }
  }

  target "file" "sorted" {
    input = source.sorted
    path  = "out/sorted.csv"
  }

  target "file" "twice" {
    input = source.twice
    path  = "out/twice.csv"
  }

  target "file" "rated" {
    input = stage.rated
    path  = "out/rated.csv"
  }
}
