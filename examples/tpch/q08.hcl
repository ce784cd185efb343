job "q08" {
  description = "National market share."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_partkey", "l_suppkey", "l_extendedprice", "l_discount"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_orderdate"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey", "c_nationkey"]
    on_reject = "fail"
  }

  source "file" "part" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_type"]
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
    where = "r_name == 'AMERICA'"
  }

  stage "join" "nations" {
    inputs    = [source.nation, stage.area]
    partition = hash("n_regionkey")
    keys      = { n_regionkey = "r_regionkey" }
    kind      = "semi"
  }

  stage "filter" "steel" {
    input = source.part
    where = "p_type == 'ECONOMY ANODIZED STEEL'"
  }

  stage "transformer" "years" {
    input = source.orders
    where = "o_year in [1995, 1996]"

    columns {
      o_year = "year(o_orderdate)"
    }
  }

  stage "join" "customers" {
    inputs    = [source.customer, stage.nations]
    partition = hash("c_nationkey")
    keys      = { c_nationkey = "n_nationkey" }
    kind      = "semi"
  }

  stage "join" "bought" {
    inputs    = [stage.years, stage.customers]
    partition = hash("o_custkey")
    keys      = { o_custkey = "c_custkey" }
    kind      = "semi"
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, source.nation]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
  }

  stage "join" "of_steel" {
    inputs    = [source.lineitem, stage.steel]
    partition = hash("l_partkey")
    keys      = { l_partkey = "p_partkey" }
    kind      = "semi"
  }

  stage "join" "lines" {
    inputs    = [stage.of_steel, stage.bought]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "join" "supplied" {
    inputs    = [stage.lines, stage.suppliers]
    partition = hash("l_suppkey")
    keys      = { l_suppkey = "s_suppkey" }
  }

  stage "aggregator" "shares" {
    input     = stage.supplied
    partition = hash("o_year")
    keys      = ["o_year"]

    columns {
      mkt_share = "sum(n_name == 'BRAZIL' ? net(l_extendedprice, l_discount) : 0) / sum(net(l_extendedprice, l_discount))"
    }
  }

  target "file" "answer" {
    input = stage.shares
    sort  = ["o_year"]
    path  = "out/q08.csv"
  }
}
