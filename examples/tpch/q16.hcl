job "q16" {
  description = "Parts and supplier relationship."

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_brand", "p_type", "p_size"]
    on_reject = "fail"
  }

  source "file" "partsupp" {
    path      = "data/partsupp.csv"
    schema    = schema.partsupp
    select    = ["ps_partkey", "ps_suppkey"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_comment"]
    on_reject = "fail"
  }

  stage "filter" "wanted" {
    input = source.part
    where = "p_brand != 'Brand#45' && p_type not startsWith 'MEDIUM POLISHED' && p_size in [49, 14, 23, 45, 19, 3, 36, 9]"
  }

  stage "filter" "criticized" {
    input = source.supplier
    where = "s_comment matches 'Customer.*Complaints'"
  }

  stage "join" "offers" {
    inputs    = [source.partsupp, stage.wanted]
    partition = hash("ps_partkey")
    keys      = { ps_partkey = "p_partkey" }
  }

  stage "join" "trusted" {
    inputs    = [stage.offers, stage.criticized]
    partition = hash("ps_suppkey")
    keys      = { ps_suppkey = "s_suppkey" }
    kind      = "anti"
  }

  stage "aggregator" "totals" {
    input     = stage.trusted
    partition = hash("p_brand", "p_type", "p_size")
    keys      = ["p_brand", "p_type", "p_size"]

    columns {
      supplier_cnt = "count_distinct(ps_suppkey)"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = [desc("supplier_cnt"), "p_brand", "p_type", "p_size"]
    path  = "out/q16.csv"
  }
}
