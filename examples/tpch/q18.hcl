job "q18" {
  description = "Large volume customer."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_quantity"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice", "o_orderdate"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey", "c_name"]
    on_reject = "fail"
  }

  stage "aggregator" "volumes" {
    input     = source.lineitem
    partition = hash("l_orderkey")
    keys      = ["l_orderkey"]

    columns {
      quantity = "sum(l_quantity)"
    }
  }

  stage "filter" "large" {
    input = stage.volumes
    where = "quantity > 300"
  }

  stage "join" "ordered" {
    inputs    = [source.orders, stage.large]
    partition = hash("o_orderkey")
    keys      = { o_orderkey = "l_orderkey" }
  }

  stage "join" "named" {
    inputs    = [source.customer, stage.ordered]
    partition = hash("c_custkey")
    keys      = { c_custkey = "o_custkey" }
  }

  stage "head" "top" {
    input = stage.named
    sort  = [desc("o_totalprice"), "o_orderdate"]
    rows  = 100
  }

  target "file" "answer" {
    input  = stage.top
    select = ["c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity"]
    path   = "out/q18.csv"
  }
}
