job "q14" {
  description = "Promotion effect."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_partkey", "l_extendedprice", "l_discount", "l_shipdate"]
    on_reject = "fail"
  }

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_type"]
    on_reject = "fail"
  }

  stage "filter" "month" {
    input = source.lineitem
    where = "l_shipdate >= '1995-09-01' && l_shipdate < '1995-10-01'"
  }

  stage "join" "lines" {
    inputs    = [stage.month, source.part]
    partition = hash("l_partkey")
    keys      = { l_partkey = "p_partkey" }
  }

  stage "aggregator" "share" {
    input = stage.lines

    columns {
      promo_revenue = "100 * sum(p_type startsWith 'PROMO' ? net(l_extendedprice, l_discount) : 0) / sum(net(l_extendedprice, l_discount))"
    }
  }

  target "file" "answer" {
    input = stage.share
    path  = "out/q14.csv"
  }
}
