job "q01" {
  description = "Pricing summary report."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_quantity", "l_extendedprice", "l_discount", "l_tax", "l_returnflag", "l_linestatus", "l_shipdate"]
    on_reject = "fail"
  }

  stage "filter" "shipped" {
    input = source.lineitem
    where = "l_shipdate <= '1998-09-02'"
  }

  stage "aggregator" "totals" {
    input     = stage.shipped
    partition = hash("l_returnflag", "l_linestatus")
    keys      = ["l_returnflag", "l_linestatus"]

    columns {
      sum_qty        = "sum(l_quantity)"
      sum_base_price = "sum(l_extendedprice)"
      sum_disc_price = "sum(net(l_extendedprice, l_discount))"
      sum_charge     = "sum(net(l_extendedprice, l_discount) * (1 + l_tax))"
      avg_qty        = "avg(l_quantity)"
      avg_price      = "avg(l_extendedprice)"
      avg_disc       = "avg(l_discount)"
      count_order    = "count()"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["l_returnflag", "l_linestatus"]
    path  = "out/q01.csv"
  }
}
