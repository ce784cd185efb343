# The text suite's jobs. Each reads every column of the same rows, and writes what the file of its name in sql/text/ does.

schema "fixed_lineitem" {
  column "l_orderkey" {
    type  = int64
    width = 9
  }
  column "l_partkey" {
    type  = int64
    width = 7
  }
  column "l_suppkey" {
    type  = int64
    width = 6
  }
  column "l_linenumber" {
    type  = int32
    width = 1
  }
  column "l_quantity" {
    type  = decimal(15, 2)
    width = 5
  }
  column "l_extendedprice" {
    type  = decimal(15, 2)
    width = 9
  }
  column "l_discount" {
    type  = decimal(15, 2)
    width = 4
  }
  column "l_tax" {
    type  = decimal(15, 2)
    width = 4
  }
  l_returnflag = string(1)
  l_linestatus = string(1)
  column "l_shipdate" {
    type  = date
    width = 10
  }
  column "l_commitdate" {
    type  = date
    width = 10
  }
  column "l_receiptdate" {
    type  = date
    width = 10
  }
  l_shipinstruct = string(17)
  l_shipmode = string(7)
  l_comment = string(44)
}

job "read_csv" {
  source "file" "lines" {
    path      = "data/third.csv"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey < 20"
  }

  target "file" "out" {
    input  = stage.few
    select = ["l_orderkey", "l_extendedprice", "l_shipdate", "l_shipmode"]
    path   = "partita/read_csv.csv"
  }
}

job "read_fixed" {
  source "file" "lines" {
    path      = "data/third.fwf"
    schema    = schema.fixed_lineitem
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey < 20"
  }

  target "file" "out" {
    input  = stage.few
    select = ["l_orderkey", "l_extendedprice", "l_shipdate", "l_shipmode"]
    path   = "partita/read_fixed.csv"
  }
}

job "read_gzip" {
  source "file" "lines" {
    path      = "data/third.csv.gz"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey < 20"
  }

  target "file" "out" {
    input  = stage.few
    select = ["l_orderkey", "l_extendedprice", "l_shipdate", "l_shipmode"]
    path   = "partita/read_gzip.csv"
  }
}

job "read_zstd" {
  source "file" "lines" {
    path      = "data/third.csv.zst"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey < 20"
  }

  target "file" "out" {
    input  = stage.few
    select = ["l_orderkey", "l_extendedprice", "l_shipdate", "l_shipmode"]
    path   = "partita/read_zstd.csv"
  }
}

job "read_long_delimiter" {
  source "file" "lines" {
    path      = "data/third.txt"
    schema    = schema.lineitem
    delimiter = "~|~"
    on_reject = "fail"
  }

  stage "filter" "few" {
    input = source.lines
    where = "l_partkey < 20"
  }

  target "file" "out" {
    input  = stage.few
    select = ["l_orderkey", "l_extendedprice", "l_shipdate", "l_shipmode"]
    path   = "partita/read_long_delimiter.csv"
  }
}
