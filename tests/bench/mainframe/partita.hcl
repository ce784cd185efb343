# Each reading job validates all sixteen columns.

job "read_csv" {
  source "file" "lines" {
    path      = "../data/lineitem.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "aggregator" "totals" {
    input     = source.lines
    partition = hash("l_shipmode")
    keys      = ["l_shipmode"]
    columns {
      keys  = "sum(l_orderkey + l_linenumber)"
      gross = "sum(l_extendedprice)"
    }
  }

  target "file" "out" {
    input = stage.totals
    path  = "partita/read_csv.csv"
  }
}

job "read_ebcdic" {
  source "complex_flat_file" "lines" {
    path      = "lineitem.dat"
    copybook  = "lineitem.cpy"
    encoding  = "ibm037"
    on_reject = "fail"
  }

  stage "aggregator" "totals" {
    input     = source.lines
    partition = hash("l_shipmode")
    keys      = ["l_shipmode"]
    columns {
      keys  = "sum(l_orderkey + l_linenumber)"
      gross = "sum(l_extendedprice)"
    }
  }

  target "file" "out" {
    input = stage.totals
    path  = "partita/read_ebcdic.csv"
  }
}

job "write_ebcdic" {
  source "file" "lines" {
    path      = "../data/lineitem.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "transformer" "numbered" {
    input = source.lines
    columns {
      l_shipdate    = "int32(year(l_shipdate) * 10000 + month(l_shipdate) * 100 + day(l_shipdate))"
      l_commitdate  = "int32(year(l_commitdate) * 10000 + month(l_commitdate) * 100 + day(l_commitdate))"
      l_receiptdate = "int32(year(l_receiptdate) * 10000 + month(l_receiptdate) * 100 + day(l_receiptdate))"
    }
  }

  target "complex_flat_file" "out" {
    input    = stage.numbered
    path     = "lineitem.dat"
    copybook = "lineitem.cpy"
    encoding = "ibm037"
  }
}

schema "lineitem" {
  l_orderkey      = int64
  l_partkey       = int64
  l_suppkey       = int64
  l_linenumber    = int32
  l_quantity      = decimal(15, 2)
  l_extendedprice = decimal(15, 2)
  l_discount      = decimal(15, 2)
  l_tax           = decimal(15, 2)
  l_returnflag    = string(1)
  l_linestatus    = string(1)
  l_shipdate      = date
  l_commitdate    = date
  l_receiptdate   = date
  l_shipinstruct  = string
  l_shipmode      = string
  l_comment       = string
}
