job "q12" {
  description = "Shipping modes and order priority."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_shipdate", "l_commitdate", "l_receiptdate", "l_shipmode"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderpriority"]
    on_reject = "fail"
  }

  stage "filter" "late" {
    input = source.lineitem
    where = "l_shipmode in ['MAIL', 'SHIP'] && l_shipdate < l_commitdate < l_receiptdate && year(l_receiptdate) == 1994"
  }

  stage "join" "lines" {
    inputs    = [source.orders, stage.late]
    partition = hash("o_orderkey")
    keys      = { o_orderkey = "l_orderkey" }
  }

  stage "aggregator" "totals" {
    input     = stage.lines
    partition = hash("l_shipmode")
    keys      = ["l_shipmode"]

    columns {
      high_line_count = "sum(o_orderpriority in ['1-URGENT', '2-HIGH'] ? 1 : 0)"
      low_line_count  = "count() - high_line_count"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["l_shipmode"]
    path  = "out/q12.csv"
  }
}
