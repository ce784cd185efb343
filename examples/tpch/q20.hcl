job "q20" {
  description = "Potential part promotion."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_partkey", "l_suppkey", "l_quantity", "l_shipdate"]
    on_reject = "fail"
  }

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_name"]
    on_reject = "fail"
  }

  source "file" "partsupp" {
    path      = "data/partsupp.csv"
    schema    = schema.partsupp
    select    = ["ps_partkey", "ps_suppkey", "ps_availqty"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_name", "s_address", "s_nationkey"]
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
    where = "n_name == 'CANADA'"
  }

  stage "filter" "forest" {
    input = source.part
    where = "p_name startsWith 'forest'"
  }

  stage "filter" "year" {
    input = source.lineitem
    where = "year(l_shipdate) == 1994"
  }

  stage "join" "lines" {
    inputs    = [stage.year, stage.forest]
    partition = hash("l_partkey")
    keys      = { l_partkey = "p_partkey" }
    kind      = "semi"
  }

  stage "aggregator" "shipped" {
    input     = stage.lines
    partition = hash("l_partkey", "l_suppkey")
    keys      = ["l_partkey", "l_suppkey"]

    columns {
      quantity = "sum(l_quantity)"
    }
  }

  stage "join" "stock" {
    inputs    = [source.partsupp, stage.shipped]
    partition = hash("ps_partkey")
    keys      = { ps_partkey = "l_partkey", ps_suppkey = "l_suppkey" }
  }

  stage "filter" "excess" {
    input = stage.stock
    where = "ps_availqty > 0.5 * quantity"
  }

  stage "join" "local" {
    inputs    = [source.supplier, stage.country]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
    kind      = "semi"
  }

  stage "join" "suppliers" {
    inputs    = [stage.local, stage.excess]
    partition = hash("s_suppkey")
    keys      = { s_suppkey = "ps_suppkey" }
    kind      = "semi"
  }

  target "file" "answer" {
    input  = stage.suppliers
    sort   = ["s_name"]
    select = ["s_name", "s_address"]
    path   = "out/q20.csv"
  }
}
