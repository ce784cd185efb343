job "q22" {
  description = "Global sales opportunity."

  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_custkey"]
    on_reject = "fail"
  }

  source "file" "customer" {
    path      = "data/customer.csv"
    schema    = schema.customer
    select    = ["c_custkey", "c_phone", "c_acctbal"]
    on_reject = "fail"
  }

  stage "transformer" "coded" {
    input = source.customer
    where = "cntrycode in ['13', '31', '23', '29', '30', '18', '17']"

    columns {
      cntrycode = "left(c_phone, 2)"
    }
  }

  stage "transformer" "wealthy" {
    input = stage.coded
    where = "c_acctbal > avg(c_acctbal > 0 ? c_acctbal : nil)"
  }

  stage "join" "idle" {
    inputs    = [stage.wealthy, source.orders]
    partition = hash("c_custkey")
    keys      = { c_custkey = "o_custkey" }
    kind      = "anti"
  }

  stage "aggregator" "totals" {
    input     = stage.idle
    partition = hash("cntrycode")
    keys      = ["cntrycode"]

    columns {
      numcust    = "count()"
      totacctbal = "sum(c_acctbal)"
    }
  }

  target "file" "answer" {
    input = stage.totals
    sort  = ["cntrycode"]
    path  = "out/q22.csv"
  }
}
