# The jobs of the suite "sets". They come in pairs that write the same rows, from what store has written.

schema "asked" {
  o_orderkey  = int64
  o_custkey   = int64
  o_orderdate = date
}

container "totals" {
  input "lines" { schema = schema.lineitem }

  # Every column is used, so that none is pruned.
  stage "aggregator" "all" {
    input = input.lines
    columns {
      keys    = "max(l_orderkey)"
      parts   = "count(l_partkey)"
      supply  = "count(l_suppkey)"
      number  = "count(l_linenumber)"
      amount  = "count(l_quantity)"
      price   = "sum(l_extendedprice)"
      off     = "count(l_discount)"
      tax     = "count(l_tax)"
      flags   = "count(l_returnflag)"
      states  = "count(l_linestatus)"
      shipped = "count(l_shipdate)"
      due     = "count(l_commitdate)"
      arrived = "count(l_receiptdate)"
      asked   = "count(l_shipinstruct)"
      modes   = "count(l_shipmode)"
      notes   = "count(l_comment)"
    }
  }

  output "totals" { input = stage.all }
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

job "read_csv" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "container" "sum" {
    container = container.totals
    inputs    = { lines = source.lines }
  }

  target "file" "out" {
    input = stage.sum.totals
    path  = "partita/read_csv.csv"
  }
}

job "read_set" {
  source "dataset" "lines" { path = "sets/lineitem.ds" }

  stage "container" "sum" {
    container = container.totals
    inputs    = { lines = source.lines }
  }

  target "file" "out" {
    input = stage.sum.totals
    path  = "partita/read_set.csv"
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
