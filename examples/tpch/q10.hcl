job "q10" {
  description = "Returned item reporting."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_extendedprice", "l_discount", "l_returnflag"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_orderdate"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey", "c_name", "c_address", "c_nationkey", "c_phone", "c_acctbal", "c_comment"]
    on_reject = "fail"
  }

  source "file" "nation" {
    path      = "data/nation.csv"
    schema    = schema.nation
    select    = ["n_nationkey", "n_name"]
    on_reject = "fail"
  }

  stage "filter" "quarter" {
    input = source.orders
    where = "o_orderdate >= '1993-10-01' && o_orderdate < '1994-01-01'"
  }

  stage "filter" "returned" {
    input = source.lineitem
    where = "l_returnflag == 'R'"
  }

  stage "join" "lines" {
    inputs    = [stage.returned, stage.quarter]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "aggregator" "lost" {
    input     = stage.lines
    partition = hash("o_custkey")
    keys      = ["o_custkey"]

    columns {
      revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  stage "join" "customers" {
    inputs    = [source.customer, stage.lost]
    partition = hash("c_custkey")
    keys      = { c_custkey = "o_custkey" }
  }

  stage "join" "located" {
    inputs    = [stage.customers, source.nation]
    partition = hash("c_nationkey")
    keys      = { c_nationkey = "n_nationkey" }
  }

  stage "head" "top" {
    input = stage.located
    sort  = [desc("revenue")]
    rows  = 20
  }

  target "file" "answer" {
    input  = stage.top
    select = ["c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
    path   = "out/q10.csv"
  }
}
