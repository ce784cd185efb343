# A project of its own, which reads the TPC-H data beside it.

parameter_set "bench" {
  parameter "postgres" {
    type    = string
    default = env("PARTITA_TEST_POSTGRES")
  }
}

connection "postgres" {
  url      = param.bench.postgres
  password = secret("env:PARTITA_TEST_PASSWORD")
}

connection "sqlite" { url = "sqlite:bench.db" }

schema "orders" {
  o_orderkey      = int64
  o_custkey       = int64
  o_orderstatus   = string(1)
  o_totalprice    = decimal(15, 2)
  o_orderdate     = date
  o_orderpriority = string
  o_clerk         = string
  o_shippriority  = int32
  o_comment       = string
}

job "load" {
  source "file" "orders" {
    path      = "../data/orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "database" "orders" {
    input      = source.orders
    connection = connection.postgres
    table      = "bench_orders"
    on_reject  = "fail"
  }
}

job "load_refused" {
  source "file" "orders" {
    path      = "../data/orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "database" "orders" {
    input      = source.orders
    connection = connection.postgres
    table      = "bench_orders"
  }

  target "file" "out" {
    input = target.orders.rejects
    path  = "partita/out.csv"
  }
}

job "upsert" {
  source "file" "orders" {
    path      = "../data/orders_next.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "database" "orders" {
    input      = source.orders
    connection = connection.postgres
    table      = "bench_orders"
    mode       = "upsert"
    keys       = ["o_orderkey"]
    on_reject  = "fail"
  }
}

job "extract" {
  source "database" "stored" {
    connection = connection.postgres
    table      = "bench_orders"
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "out" {
    input = source.stored
    path  = "partita/out.csv"
  }
}

job "extract_split" {
  source "database" "stored" {
    connection  = connection.postgres
    table       = "bench_orders"
    schema      = schema.orders
    split_by    = "o_orderkey"
    connections = 2
    on_reject   = "fail"
  }

  target "file" "out" {
    input = source.stored
    path  = "partita/out.csv"
  }
}

job "sparse" {
  source "row_generator" "wanted" {
    rows = 50000

    column "o_orderkey" {
      type   = int64
      method = "random"
      limit  = 6000000
    }
  }

  source "database" "stored" {
    connection = connection.postgres
    table      = "bench_orders"
    schema     = schema.orders
    on_reject  = "fail"
  }

  stage "lookup" "found" {
    input = source.wanted

    reference "stored" {
      input     = source.stored
      partition = entire
      keys      = ["o_orderkey"]
      sparse    = true
      on_miss   = "drop"
    }
  }

  target "file" "out" {
    input = stage.found
    path  = "partita/out.csv"
  }
}

job "sqlite_load" {
  source "file" "orders" {
    path      = "../data/orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "database" "orders" {
    input      = source.orders
    connection = connection.sqlite
    table      = "bench_orders"
    create     = true
    on_reject  = "fail"
  }
}

job "sqlite_extract" {
  source "database" "stored" {
    connection = connection.sqlite
    table      = "bench_orders"
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "out" {
    input = source.stored
    path  = "partita/out.csv"
  }
}

sequence "steps" {
  step "loop" "turns" {
    from = 1
    to   = 1000

    step "set" "next" {
      values { n = "step.turns.value + 1" }
    }
  }
}
