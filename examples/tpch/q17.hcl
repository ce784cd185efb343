job "q17" {
  description = "Small-quantity-order revenue."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_partkey", "l_quantity", "l_extendedprice"]
    on_reject = "fail"
  }

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_brand", "p_container"]
    on_reject = "fail"
  }

  stage "filter" "boxes" {
    input = source.part
    where = "p_brand == 'Brand#23' && p_container == 'MED BOX'"
  }

  stage "join" "lines" {
    inputs    = [source.lineitem, stage.boxes]
    partition = hash("l_partkey")
    keys      = { l_partkey = "p_partkey" }
    kind      = "semi"
  }

  stage "transformer" "small" {
    input     = stage.lines
    partition = hash("l_partkey")
    keys      = ["l_partkey"]
    where     = "l_quantity < 0.2 * avg(l_quantity)"
  }

  stage "aggregator" "total" {
    input = stage.small

    columns {
      avg_yearly = "sum(l_extendedprice) / 7"
    }
  }

  target "file" "answer" {
    input = stage.total
    path  = "out/q17.csv"
  }
}
