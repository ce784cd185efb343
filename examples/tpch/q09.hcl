job "q09" {
  description = "Product type profit measure."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_partkey", "l_suppkey", "l_quantity", "l_extendedprice", "l_discount"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderdate"]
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
    select    = ["ps_partkey", "ps_suppkey", "ps_supplycost"]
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

  stage "filter" "green" {
    input = source.part
    where = "p_name contains 'green'"
  }

  stage "join" "offers" {
    inputs    = [source.partsupp, stage.green]
    partition = hash("ps_partkey")
    keys      = { ps_partkey = "p_partkey" }
    kind      = "semi"
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, source.nation]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
  }

  stage "join" "costed" {
    inputs    = [source.lineitem, stage.offers]
    partition = hash("l_partkey")
    keys      = { l_partkey = "ps_partkey", l_suppkey = "ps_suppkey" }
  }

  stage "join" "supplied" {
    inputs    = [stage.costed, stage.suppliers]
    partition = hash("l_suppkey")
    keys      = { l_suppkey = "s_suppkey" }
  }

  stage "join" "ordered" {
    inputs    = [stage.supplied, source.orders]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "transformer" "lines" {
    input = stage.ordered

    columns {
      nation = "n_name"
      o_year = "year(o_orderdate)"
    }
  }

  stage "aggregator" "totals" {
    input     = stage.lines
    partition = hash("nation", "o_year")
    keys      = ["nation", "o_year"]

    columns {
      sum_profit = "sum(net(l_extendedprice, l_discount) - ps_supplycost * l_quantity)"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["nation", desc("o_year")]
    path  = "out/q09.csv"
  }
}
