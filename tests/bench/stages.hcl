# Jobs that time the other stages. Each writes the same rows as the file of its name in sql/stages/.

module "std" { source = "std" }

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

job "filter" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "filter" "it" {
    input = source.orders
    where = "o_totalprice > 100000 && o_custkey % 3 > 0"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/filter.csv"
  }
}

job "switch" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice", "o_orderstatus"]
    on_reject = "fail"
  }

  stage "switch" "it" {
    input    = source.orders
    selector = "o_orderstatus"
    discard  = ["P", "F"]
    output "open" { values = ["O"] }
  }

  target "file" "out" {
    input = stage.it.open
    path  = "partita/switch.csv"
  }
}

job "modify" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_totalprice", "o_orderstatus"]
    on_reject = "fail"
  }

  stage "modify" "it" {
    input  = source.orders
    rename = { id = "o_orderkey" }
    column "o_totalprice" { type = decimal(20, 4) }
    column "o_orderstatus" { null_if = ["O"] }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/modify.csv"
  }
}

job "copy" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    on_reject = "fail"
  }

  stage "copy" "it" {
    input = source.orders
    drop  = ["o_clerk"]
  }

  stage "peek" "look" {
    input = stage.it
  }

  target "file" "out" {
    input = stage.look
    path  = "partita/copy.csv"
  }
}

job "funnel" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "funnel" "it" {
    inputs = [source.orders, source.next]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/funnel.csv"
  }
}

job "tail" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "tail" "it" {
    input = source.orders
    sort  = ["o_totalprice", "o_orderkey"]
    rows  = 1000
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/tail.csv"
  }
}

job "sample" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "sample" "it" {
    input = source.orders
    every = 3
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/sample.csv"
  }
}

job "difference" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "difference" "it" {
    before    = source.orders
    after     = source.next
    partition = hash("o_orderkey")
    sort      = ["o_orderkey"]
    keys      = ["o_orderkey"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/difference.csv"
  }
}

job "compare" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_custkey"]
    on_reject = "fail"
  }

  source "file" "next" {
    path      = "data/orders_next.csv"
    schema    = schema.orders
    select    = ["o_custkey"]
    on_reject = "fail"
  }

  stage "compare" "it" {
    first  = source.orders
    second = source.next
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/compare.csv"
  }
}

job "column_generator" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "column_generator" "it" {
    input = source.orders
    column "desk" {
      type   = string
      values = ["north", "south"]
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/column_generator.csv"
  }
}

job "container" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "container" "it" {
    container  = module.std.latest
    input      = source.orders
    parameters = { keys = ["o_custkey"], order = ["o_orderkey"] }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/container.csv"
  }
}

job "row_generator" {
  source "row_generator" "days" {
    rows = 2000000
    column "id" { type = int64 }
    column "day" {
      type  = date
      start = "2026-01-01"
      limit = "2026-12-31"
    }
  }

  target "file" "out" {
    input = source.days
    path  = "partita/row_generator.csv"
  }
}
