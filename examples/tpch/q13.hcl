job "q13" {
  description = "Customer distribution."

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_comment"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey"]
    on_reject = "fail"
  }

  stage "filter" "ordinary" {
    input = source.orders
    where = "o_comment not matches 'special.*requests'"
  }

  stage "join" "bought" {
    inputs    = [source.customer, stage.ordinary]
    partition = hash("c_custkey")
    keys      = { c_custkey = "o_custkey" }
    kind      = "left"
  }

  stage "aggregator" "customers" {
    input     = stage.bought
    partition = hash("c_custkey")
    keys      = ["c_custkey"]

    columns {
      c_count = "count(o_orderkey)"
    }
  }

  stage "aggregator" "spread" {
    input     = stage.customers
    partition = hash("c_count")
    keys      = ["c_count"]

    columns {
      custdist = "count()"
    }
  }

  target "file" "answer" {
    input = stage.spread
    sort  = [desc("custdist"), desc("c_count")]
    path  = "out/q13.csv"
  }
}
