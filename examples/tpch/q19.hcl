job "q19" {
  description = "Discounted revenue."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_partkey", "l_quantity", "l_extendedprice", "l_discount", "l_shipinstruct", "l_shipmode"]
    on_reject = "fail"
  }

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_brand", "p_size", "p_container"]
    on_reject = "fail"
  }

  stage "filter" "by_air" {
    input = source.lineitem
    where = "l_shipmode in ['AIR', 'AIR REG'] && l_shipinstruct == 'DELIVER IN PERSON'"
  }

  stage "join" "lines" {
    inputs    = [stage.by_air, source.part]
    partition = hash("l_partkey")
    keys      = { l_partkey = "p_partkey" }
  }

  stage "filter" "wanted" {
    input = stage.lines
    where = <<-EOT
      p_brand == 'Brand#12' && p_container in ['SM CASE', 'SM BOX', 'SM PACK', 'SM PKG'] && 1 <= l_quantity <= 11 && 1 <= p_size <= 5 ||
      p_brand == 'Brand#23' && p_container in ['MED BAG', 'MED BOX', 'MED PKG', 'MED PACK'] && 10 <= l_quantity <= 20 && 1 <= p_size <= 10 ||
      p_brand == 'Brand#34' && p_container in ['LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'] && 20 <= l_quantity <= 30 && 1 <= p_size <= 15
    EOT
  }

  stage "aggregator" "total" {
    input = stage.wanted

    columns {
      revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  target "file" "answer" {
    input = stage.total
    path  = "out/q19.csv"
  }
}
