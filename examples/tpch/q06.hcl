job "q06" {
  description = "Forecasting revenue change."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_quantity", "l_extendedprice", "l_discount", "l_shipdate"]
    on_reject = "fail"
  }

  stage "filter" "discounted" {
    input = source.lineitem
    where = "l_shipdate >= '1994-01-01' && l_shipdate < '1995-01-01' && 0.05 <= l_discount <= 0.07 && l_quantity < 24"
  }

  stage "aggregator" "total" {
    input = stage.discounted

    columns {
      revenue = "sum(l_extendedprice * l_discount)"
    }
  }

  target "file" "answer" {
    input = stage.total
    path  = "out/q06.csv"
  }
}
