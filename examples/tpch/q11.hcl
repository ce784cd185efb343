job "q11" {
  description = "Important stock identification."

  source "file" "partsupp" {
    path      = "data/partsupp.csv"
    schema    = schema.partsupp
    select    = ["ps_partkey", "ps_suppkey", "ps_availqty", "ps_supplycost"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_nationkey"]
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
    where = "n_name == 'GERMANY'"
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, stage.country]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
    kind      = "semi"
  }

  stage "join" "stock" {
    inputs    = [source.partsupp, stage.suppliers]
    partition = hash("ps_suppkey")
    keys      = { ps_suppkey = "s_suppkey" }
    kind      = "semi"
  }

  stage "aggregator" "parts" {
    input     = stage.stock
    partition = hash("ps_partkey")
    keys      = ["ps_partkey"]

    columns {
      value = "sum(ps_supplycost * ps_availqty)"
    }
  }

  stage "transformer" "important" {
    input     = stage.parts
    partition = single
    where     = "value > sum(value) * 0.0001"
  }

  target "file" "answer" {
    input = stage.important
    sort  = [desc("value")]
    path  = "out/q11.csv"
  }
}
