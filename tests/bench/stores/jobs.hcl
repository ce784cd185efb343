# The benchmark adds connection.store, and the databases' project for its schema.

job "upload" {
  source "file" "orders" {
    path      = "../data/orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  target "file" "orders" {
    input      = source.orders
    connection = connection.store
    path       = "bench_partita.csv"
  }
}

job "download" {
  source "file" "orders" {
    connection = connection.store
    path       = "bench_partita.csv"
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "orders" {
    input = source.orders
    path  = "partita/orders.csv"
  }
}
