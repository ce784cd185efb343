job "q15" {
  description = "Top supplier."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_suppkey", "l_extendedprice", "l_discount", "l_shipdate"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_name", "s_address", "s_phone"]
    on_reject = "fail"
  }

  stage "filter" "quarter" {
    input = source.lineitem
    where = "l_shipdate >= '1996-01-01' && l_shipdate < '1996-04-01'"
  }

  stage "aggregator" "revenue" {
    input     = stage.quarter
    partition = hash("l_suppkey")
    keys      = ["l_suppkey"]

    columns {
      total_revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  stage "transformer" "best" {
    input     = stage.revenue
    partition = single
    where     = "total_revenue == max(total_revenue)"
  }

  stage "join" "named" {
    inputs    = [source.supplier, stage.best]
    partition = hash("s_suppkey")
    keys      = { s_suppkey = "l_suppkey" }
  }

  target "file" "answer" {
    input  = stage.named
    sort   = ["s_suppkey"]
    select = ["s_suppkey", "s_name", "s_address", "s_phone", "total_revenue"]
    path   = "out/q15.csv"
  }
}
