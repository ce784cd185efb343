job "q02" {
  description = "Minimum cost supplier."

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_mfgr", "p_type", "p_size"]
    on_reject = "fail"
  }

  source "file" "partsupp" {
    path      = "data/partsupp.csv"
    schema    = schema.partsupp
    select    = ["ps_partkey", "ps_suppkey", "ps_supplycost"]
    on_reject = "fail"
  }

  source "file" "supplier" {
    path      = "data/supplier.csv"
    schema    = schema.supplier
    select    = ["s_suppkey", "s_name", "s_address", "s_nationkey", "s_phone", "s_acctbal", "s_comment"]
    on_reject = "fail"
  }

  source "file" "nation" {
    path      = "data/nation.csv"
    schema    = schema.nation
    select    = ["n_nationkey", "n_name", "n_regionkey"]
    on_reject = "fail"
  }

  source "file" "region" {
    path      = "data/region.csv"
    schema    = schema.region
    select    = ["r_regionkey", "r_name"]
    on_reject = "fail"
  }

  stage "filter" "area" {
    input = source.region
    where = "r_name == 'EUROPE'"
  }

  stage "join" "nations" {
    inputs    = [source.nation, stage.area]
    partition = hash("n_regionkey")
    keys      = { n_regionkey = "r_regionkey" }
    kind      = "semi"
  }

  stage "filter" "brass" {
    input = source.part
    where = "p_size == 15 && p_type endsWith 'BRASS'"
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, stage.nations]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
  }

  stage "join" "offers" {
    inputs    = [source.partsupp, stage.brass]
    partition = hash("ps_partkey")
    keys      = { ps_partkey = "p_partkey" }
  }

  stage "join" "local" {
    inputs    = [stage.offers, stage.suppliers]
    partition = hash("ps_suppkey")
    keys      = { ps_suppkey = "s_suppkey" }
  }

  stage "transformer" "cheapest" {
    input     = stage.local
    partition = hash("p_partkey")
    keys      = ["p_partkey"]
    where     = "ps_supplycost == min(ps_supplycost)"
  }

  stage "head" "top" {
    input = stage.cheapest
    sort  = [desc("s_acctbal"), "n_name", "s_name", "p_partkey"]
    rows  = 100
  }

  target "file" "answer" {
    input  = stage.top
    select = ["s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment"]
    path   = "out/q02.csv"
  }
}
