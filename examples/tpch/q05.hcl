job "q05" {
  description = "Local supplier volume."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_suppkey", "l_extendedprice", "l_discount"]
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
    where = "r_name == 'ASIA'"
  }

  stage "join" "nations" {
    inputs    = [source.nation, stage.area]
    partition = hash("n_regionkey")
    keys      = { n_regionkey = "r_regionkey" }
    kind      = "semi"
  }

  stage "filter" "year" {
    input = source.orders
    where = "o_orderdate >= '1994-01-01' && o_orderdate < '1995-01-01'"
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, stage.nations]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "n_nationkey" }
  }

  stage "join" "bought" {
    inputs    = [stage.year, source.customer]
    partition = hash("o_custkey")
    keys      = { o_custkey = "c_custkey" }
  }

  stage "join" "lines" {
    inputs    = [source.lineitem, stage.bought]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "join" "local" {
    inputs    = [stage.lines, stage.suppliers]
    partition = hash("l_suppkey")
    keys      = { l_suppkey = "s_suppkey", c_nationkey = "s_nationkey" }
  }

  stage "aggregator" "totals" {
    input     = stage.local
    partition = hash("n_name")
    keys      = ["n_name"]

    columns {
      revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = [desc("revenue")]
    path  = "out/q05.csv"
  }
}
