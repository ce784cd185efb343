# A project of its own. Its rows are the first of the TPC-H orders.

parameter_set "bench" {
  parameter "url" {
    type    = string
    default = env("BENCH_URL")
  }
}

connection "db" {
  url      = param.bench.url
  password = secret("env:PARTITA_TEST_PASSWORD")
}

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
    path      = "orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "database" "orders" {
    input      = source.orders
    connection = connection.db
    table      = "bench_drivers"
    create     = true
    mode       = "replace"
    on_reject  = "fail"
  }
}

job "extract" {
  source "database" "orders" {
    connection = connection.db
    table      = "bench_drivers"
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "out" {
    input = source.orders
    path  = "partita/out.csv"
  }
}
