job "q21" {
  description = "Suppliers who kept orders waiting."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_suppkey", "l_commitdate", "l_receiptdate"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderstatus"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_name", "s_nationkey"]
    on_reject = "fail"
  }

  source "file" "nation" {
    path      = "data/nation.csv"
    schema    = schema.nation
    select    = ["n_nationkey", "n_name"]
    on_reject = "fail"
  }

  stage "filter" "country" {
    input = source.nation
    where = "n_name == 'SAUDI ARABIA'"
  }

  stage "filter" "finished" {
    input = source.orders
    where = "o_orderstatus == 'F'"
  }

  stage "join" "lines" {
    inputs    = [source.lineitem, stage.finished]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
    kind      = "semi"
  }

  stage "transformer" "marked" {
    input = stage.lines

    columns {
      late = "l_receiptdate > l_commitdate"
    }
  }

  stage "transformer" "alone" {
    input     = stage.marked
    partition = hash("l_orderkey")
    keys      = ["l_orderkey"]
    where     = "late && count_distinct(l_suppkey) > 1 && count_distinct(late ? l_suppkey : nil) == 1"
  }

  stage "join" "local" {
    inputs    = [source.supplier, stage.country]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
    kind      = "semi"
  }

  stage "join" "blamed" {
    inputs    = [stage.alone, stage.local]
    partition = hash("l_suppkey")
    keys      = { l_suppkey = "s_suppkey" }
  }

  stage "aggregator" "totals" {
    input     = stage.blamed
    partition = hash("s_name")
    keys      = ["s_name"]

    columns {
      numwait = "count()"
    }
  }

  stage "head" "top" {
    input = stage.totals
    sort  = [desc("numwait"), "s_name"]
    rows  = 100
  }

  target "file" "answer" {
    input = stage.top
    path  = "out/q21.csv"
  }
}
