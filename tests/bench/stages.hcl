# Jobs that time the other stages. Each writes the same rows as the file of its name in sql/stages/.

schema "clerk" {
  title  = string
  number = int32
}

job "as_of" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_partkey"]
    on_reject = "fail"
  }

  source "file" "parts" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_brand"]
    on_reject = "fail"
  }

  stage "lookup" "it" {
    input = source.lines
    reference "part" {
      input     = source.parts
      partition = entire
      at        = "l_partkey"
      from      = "p_partkey"
      take      = ["p_brand"]
      on_miss   = "drop"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/as_of.csv"
  }
}

job "range" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_partkey"]
    on_reject = "fail"
  }

  source "file" "parts" {
    path      = "data/part.csv"
    schema    = schema.part
    select    = ["p_partkey", "p_brand"]
    on_reject = "fail"
  }

  stage "transformer" "bands" {
    input = source.parts
    where = "p_partkey % 10 == 1"
    columns {
      beyond = "p_partkey + 8"
    }
  }

  stage "lookup" "it" {
    input = source.lines
    reference "band" {
      input     = stage.bands
      partition = entire
      at        = "l_partkey"
      from      = "p_partkey"
      to        = "beyond"
      take      = ["p_brand"]
      on_miss   = "drop"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/range.csv"
  }
}

job "merge" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "merge" "it" {
    master    = source.orders
    partition = hash("o_orderkey")
    sort      = ["o_orderkey"]
    keys      = ["o_orderkey"]
    update "next" {
      input   = source.next
      on_miss = "drop"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/merge.csv"
  }
}

job "change_apply" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "change_capture" "delta" {
    before    = source.orders
    after     = source.next
    partition = hash("o_orderkey")
    sort      = ["o_orderkey"]
    keys      = ["o_orderkey"]
  }

  stage "change_apply" "it" {
    before    = source.orders
    changes   = stage.delta
    partition = hash("o_orderkey")
    sort      = ["o_orderkey"]
    keys      = ["o_orderkey"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/change_apply.csv"
  }
}

job "scd" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice", "o_orderdate"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "transformer" "dimension" {
    input = source.orders
    columns {
      id    = "o_orderkey"
      until = "date(nil)"
    }
  }

  stage "scd" "it" {
    input          = source.next
    dimension      = stage.dimension
    partition      = hash("o_orderkey")
    keys           = ["o_orderkey"]
    surrogate_key  = "id"
    type2          = ["o_totalprice"]
    effective_from = "o_orderdate"
    effective_to   = "until"
    as_of          = "'2000-01-01'"
  }

  target "file" "out" {
    input = stage.it.dimension
    path  = "partita/scd.csv"
  }
}

job "group_totals" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_suppkey", "l_extendedprice"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input     = source.lines
    partition = hash("l_suppkey")
    keys      = ["l_suppkey"]
    columns {
      total = "sum(l_extendedprice)"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/group_totals.csv"
  }
}

job "loop" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    loop "i" { while = "i <= o_orderkey % 8" }
    columns {
      part = "o_totalprice * i"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/loop.csv"
  }
}

job "running_max" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_suppkey", "l_orderkey", "l_linenumber", "l_extendedprice"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input     = source.lines
    partition = hash("l_suppkey")
    sort      = ["l_suppkey", "l_orderkey", "l_linenumber"]
    keys      = ["l_suppkey"]
    variable "most" {
      type    = decimal(15, 2)
      initial = "0"
      value   = "l_extendedprice > most ? l_extendedprice : most"
    }
    columns {
      peak = "most"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/running_max.csv"
  }
}

job "statistics" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_suppkey", "l_partkey", "l_quantity"]
    on_reject = "fail"
  }

  stage "aggregator" "it" {
    input     = source.lines
    partition = hash("l_suppkey")
    keys      = ["l_suppkey"]
    columns {
      parts  = "count_distinct(l_partkey)"
      spread = "int64(round(stddev(l_quantity)))"
      width  = "range(l_quantity)"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/statistics.csv"
  }
}

job "text_sort" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_comment"]
    on_reject = "fail"
  }

  stage "sort" "it" {
    input = source.orders
    keys  = [caseless("o_comment")]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/text_sort.csv"
  }
}

job "head" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_linenumber", "l_extendedprice"]
    on_reject = "fail"
  }

  stage "head" "it" {
    input = source.lines
    sort  = [desc("l_extendedprice"), "l_orderkey", "l_linenumber"]
    rows  = 100
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/head.csv"
  }
}

job "surrogate_key" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_linenumber"]
    on_reject = "fail"
  }

  stage "surrogate_key" "it" {
    input  = source.lines
    column = "id"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/surrogate_key.csv"
  }
}

job "assert" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "assert" "it" {
    input  = source.orders
    unique = ["o_orderkey"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/assert.csv"
  }
}

job "checksum" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "checksum" "it" {
    input    = source.orders
    columns  = ["o_clerk", "o_comment"]
    encoding = "datastage"
    select   = ["o_orderkey", "checksum"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/checksum.csv"
  }
}

job "pivot" {
  source "file" "lines" {
    path      = "data/lineitem.csv"
    schema    = schema.lineitem
    select    = ["l_orderkey", "l_linenumber", "l_quantity"]
    on_reject = "fail"
  }

  stage "pivot" "it" {
    input     = source.lines
    partition = hash("l_orderkey")
    sort      = ["l_orderkey"]
    keys      = ["l_orderkey"]
    columns   = ["l_quantity"]
    on        = "l_linenumber"
    values    = [1, 2, 3, 4, 5, 6, 7]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/pivot.csv"
  }
}

job "unpivot" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderstatus", "o_orderpriority", "o_clerk"]
    on_reject = "fail"
  }

  stage "unpivot" "it" {
    input       = source.orders
    name_column = "field"
    column "text" { from = ["o_orderstatus", "o_orderpriority", "o_clerk"] }
    select = ["o_orderkey", "field", "text"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/unpivot.csv"
  }
}

job "column_export" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderdate", "o_comment"]
    on_reject = "fail"
  }

  stage "column_export" "it" {
    input  = source.orders
    column = "payload"
    format = "json"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/column_export.csv"
  }
}

job "column_import" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_clerk"]
    on_reject = "fail"
  }

  stage "column_import" "it" {
    input     = source.orders
    column    = "o_clerk"
    schema    = schema.clerk
    delimiter = "#"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/column_import.csv"
  }
}

job "functions" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice", "o_orderdate", "o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      word    = "field(o_comment, ' ', 2)"
      padded  = "pad_left(string(o_orderkey), 12, '0')"
      special = "o_comment matches 'special.*requests'"
      shown   = "format(add_months(o_orderdate, 1), '%dd/%mm/%yyyy')"
      third   = "round(o_totalprice / 4, 2)"
    }
    select = ["word", "padded", "special", "shown", "third"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/functions.csv"
  }
}
