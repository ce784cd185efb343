job "q03" {
  description = "Shipping priority."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_extendedprice", "l_discount", "l_shipdate"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_orderdate", "o_shippriority"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey", "c_mktsegment"]
    on_reject = "fail"
  }

  stage "filter" "builders" {
    input = source.customer
    where = "c_mktsegment == 'BUILDING'"
  }

  stage "filter" "placed" {
    input = source.orders
    where = "o_orderdate < '1995-03-15'"
  }

  stage "filter" "unshipped" {
    input = source.lineitem
    where = "l_shipdate > '1995-03-15'"
  }

  stage "join" "theirs" {
    inputs    = [stage.placed, stage.builders]
    partition = hash("o_custkey")
    keys      = { o_custkey = "c_custkey" }
    kind      = "semi"
  }

  stage "join" "lines" {
    inputs    = [stage.unshipped, stage.theirs]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "aggregator" "totals" {
    input     = stage.lines
    partition = hash("l_orderkey", "o_orderdate", "o_shippriority")
    keys      = ["l_orderkey", "o_orderdate", "o_shippriority"]

    columns {
      revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  stage "head" "top" {
    input = stage.totals
    sort  = [desc("revenue"), "o_orderdate"]
    rows  = 10
  }

  target "file" "answer" {
    input  = stage.top
    select = ["l_orderkey", "revenue", "o_orderdate", "o_shippriority"]
    path   = "out/q03.csv"
  }
}
