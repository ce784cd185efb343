job "q04" {
  description = "Order priority checking."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_commitdate", "l_receiptdate"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderdate", "o_orderpriority"]
    on_reject = "fail"
  }

  stage "filter" "quarter" {
    input = source.orders
    where = "o_orderdate >= '1993-07-01' && o_orderdate < '1993-10-01'"
  }

  stage "filter" "late" {
    input = source.lineitem
    where = "l_commitdate < l_receiptdate"
  }

  stage "join" "delayed" {
    inputs    = [stage.quarter, stage.late]
    partition = hash("o_orderkey")
    keys      = { o_orderkey = "l_orderkey" }
    kind      = "semi"
  }

  stage "aggregator" "totals" {
    input     = stage.delayed
    partition = hash("o_orderpriority")
    keys      = ["o_orderpriority"]

    columns {
      order_count = "count()"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["o_orderpriority"]
    path  = "out/q04.csv"
  }
}
