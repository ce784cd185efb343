job "q07" {
  description = "Volume shipping."

  source "file" "lineitem" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_suppkey", "l_extendedprice", "l_discount", "l_shipdate"]
    on_reject = "fail"
  }

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey"]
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
    select    = ["n_nationkey", "n_name"]
    on_reject = "fail"
  }

  stage "filter" "pair" {
    input = source.nation
    where = "n_name in ['FRANCE', 'GERMANY']"
  }

  stage "transformer" "from" {
    input  = stage.pair
    select = ["from_key", "supp_nation"]

    columns {
      supp_nation = "n_name"
      from_key    = "n_nationkey"
    }
  }

  stage "transformer" "to" {
    input  = stage.pair
    select = ["to_key", "cust_nation"]

    columns {
      cust_nation = "n_name"
      to_key      = "n_nationkey"
    }
  }

  stage "join" "suppliers" {
    inputs    = [source.supplier, stage.from]
    partition = hash("s_nationkey")
    keys      = { s_nationkey = "from_key" }
  }

  stage "join" "customers" {
    inputs    = [source.customer, stage.to]
    partition = hash("c_nationkey")
    keys      = { c_nationkey = "to_key" }
  }

  stage "join" "bought" {
    inputs    = [source.orders, stage.customers]
    partition = hash("o_custkey")
    keys      = { o_custkey = "c_custkey" }
  }

  stage "transformer" "shipped" {
    input = source.lineitem
    where = "l_year in [1995, 1996]"

    columns {
      l_year = "year(l_shipdate)"
    }
  }

  stage "join" "supplied" {
    inputs    = [stage.shipped, stage.suppliers]
    partition = hash("l_suppkey")
    keys      = { l_suppkey = "s_suppkey" }
  }

  stage "join" "lines" {
    inputs    = [stage.supplied, stage.bought]
    partition = hash("l_orderkey")
    keys      = { l_orderkey = "o_orderkey" }
  }

  stage "filter" "abroad" {
    input = stage.lines
    where = "supp_nation != cust_nation"
  }

  stage "aggregator" "totals" {
    input     = stage.abroad
    partition = hash("supp_nation", "cust_nation", "l_year")
    keys      = ["supp_nation", "cust_nation", "l_year"]

    columns {
      revenue = "sum(net(l_extendedprice, l_discount))"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["supp_nation", "cust_nation", "l_year"]
    path  = "out/q07.csv"
  }
}
