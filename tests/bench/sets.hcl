# The jobs of the suite "sets". They come in pairs that write the same rows, from what store has written.

schema "asked" {
  o_orderkey  = int64
  o_custkey   = int64
  o_orderdate = date
}

job "store" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_orderdate", "o_totalprice"]
    on_reject = "fail"
  }

  stage "head" "few" {
    input = source.orders
    rows  = 1000
  }

  target "file" "asked" {
    input = stage.few
    path  = "sets/asked.csv"
  }

  target "dataset" "lines" {
    input = source.lines
    path  = "sets/lineitem.ds"
  }

  target "dataset" "orders" {
    input = source.orders
    path  = "sets/orders.ds"
  }

  target "lookup_file_set" "by_key" {
    input = source.orders
    path  = "sets/by_key.fs"
    keys  = ["o_orderkey", "o_custkey"]
  }

  target "lookup_file_set" "by_day" {
    input = source.orders
    path  = "sets/by_day.fs"
    keys  = ["o_custkey"]
    from  = "o_orderdate"
  }
}

# Every column is written, so none is pruned; few rows are, so the time is that of reading.
job "lines_as_csv" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey <= 200"
  }

  target "file" "out" {
    input = stage.few
    path  = "partita/lines_as_csv.csv"
  }
}

job "lines_as_set" {
  source "dataset" "lines" { path = "sets/lineitem.ds" }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey <= 200"
  }

  target "file" "out" {
    input = stage.few
    path  = "partita/lines_as_set.csv"
  }
}

job "by_key_built" {
  source "dataset" "orders" { path = "sets/orders.ds" }

  source "file" "asked" {
    path      = "sets/asked.csv"
    schema    = schema.asked
    on_reject = "fail"
  }

  stage "lookup" "found" {
    input = source.asked
    reference "order" {
      input     = source.orders
      partition = entire
      keys      = ["o_orderkey", "o_custkey"]
      take      = ["o_totalprice"]
      on_miss   = "continue"
    }
  }

  target "file" "out" {
    input = stage.found
    path  = "partita/by_key_built.csv"
  }
}

job "by_key_loaded" {
  source "lookup_file_set" "orders" { path = "sets/by_key.fs" }

  source "file" "asked" {
    path      = "sets/asked.csv"
    schema    = schema.asked
    on_reject = "fail"
  }

  stage "lookup" "found" {
    input = source.asked
    reference "order" {
      input     = source.orders
      partition = entire
      keys      = ["o_orderkey", "o_custkey"]
      take      = ["o_totalprice"]
      on_miss   = "continue"
    }
  }

  target "file" "out" {
    input = stage.found
    path  = "partita/by_key_loaded.csv"
  }
}

job "by_day_built" {
  source "dataset" "orders" { path = "sets/orders.ds" }

  source "file" "asked" {
    path      = "sets/asked.csv"
    schema    = schema.asked
    on_reject = "fail"
  }

  stage "lookup" "found" {
    input = source.asked
    reference "order" {
      input       = source.orders
      partition   = entire
      keys        = ["o_custkey"]
      at          = "o_orderdate"
      from        = "o_orderdate"
      take        = ["o_totalprice"]
      on_miss     = "continue"
      on_multiple = "first"
    }
  }

  target "file" "out" {
    input = stage.found
    path  = "partita/by_day_built.csv"
  }
}

job "by_day_loaded" {
  source "lookup_file_set" "orders" { path = "sets/by_day.fs" }

  source "file" "asked" {
    path      = "sets/asked.csv"
    schema    = schema.asked
    on_reject = "fail"
  }

  stage "lookup" "found" {
    input = source.asked
    reference "order" {
      input       = source.orders
      partition   = entire
      keys        = ["o_custkey"]
      at          = "o_orderdate"
      from        = "o_orderdate"
      take        = ["o_totalprice"]
      on_miss     = "continue"
      on_multiple = "first"
    }
  }

  target "file" "out" {
    input = stage.found
    path  = "partita/by_day_loaded.csv"
  }
}
