job "refresh_customers" {
  source "file" "customers" {
    path      = "${param.paths.landing}/customers.csv"
    schema    = schema.customer
    on_reject = "fail"
  }

  target "database" "customers" {
    input      = source.customers
    connection = connection.warehouse
    table      = "customers"
    create     = true
    mode       = "replace"
    on_reject  = "fail"
  }
}
