# A job for each family of functions. Each writes the same rows as the file of its name in sql/functions/.

job "arithmetic" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      net  = "round(o_totalprice * 0.93 - 1.50, 2)"
      rest = "o_orderkey % 97 + div(o_custkey, 7)"
      gap  = "abs(o_orderkey - o_custkey)"
      most = "greatest(floor(o_totalprice), 1000)"
    }
    select = ["net", "rest", "gap", "most"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/arithmetic.csv"
  }
}

job "math" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_custkey", "o_totalprice"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      root  = "sqrt(o_totalprice)"
      size  = "int32(floor(ln(o_totalprice) * 10))"
      wave  = "sin(o_custkey) > 0.5"
      grown = "o_totalprice ** 1.5 > 1e7"
    }
    select = ["root", "size", "wave", "grown"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/math.csv"
  }
}

job "comparison" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderstatus", "o_totalprice", "o_orderdate", "o_orderpriority"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      urgent = "o_orderpriority in ['1-URGENT', '2-HIGH'] && o_totalprice > 1000"
      status = "null_if(o_orderstatus, 'O') ?? 'open'"
      age    = "o_orderdate < '1995-01-01' ? 'old' : 'new'"
    }
    select = ["urgent", "status", "age"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/comparison.csv"
  }
}

job "string" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      loud    = "upper(trim(o_comment))"
      part    = "substring(o_comment, 5, 9) + right(o_clerk, 4)"
      swapped = "replace(o_clerk, '#', ' no. ')"
      place   = "index(o_comment, 'the') + length(o_comment)"
    }
    select = ["loud", "part", "swapped", "place"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/string.csv"
  }
}

job "regex" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      special = "o_comment matches '(special|pending) [a-z]+s'"
      clerk   = "regex_extract(o_clerk, '#0*([0-9]+)', 1)"
      plain   = "regex_replace(o_comment, '[^a-z ]+', '')"
    }
    select = ["special", "clerk", "plain"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/regex.csv"
  }
}

job "date" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_custkey", "o_orderdate"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      due    = "last_day(add_days(o_orderdate, 30))"
      period = "year(o_orderdate) * 100 + iso_week(o_orderdate)"
      moment = "add_seconds(timestamp(o_orderdate), o_custkey)"
      age    = "days_between(o_orderdate, '2000-01-01')"
    }
    select = ["due", "period", "moment", "age"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/date.csv"
  }
}

job "conversion" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_totalprice", "o_orderdate", "o_clerk"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      clerk = "int32(right(o_clerk, 9))"
      rough = "float64(o_totalprice)"
      wide  = "decimal(string(o_totalprice), 20, 4)"
      again = "date(string(o_orderdate))"
    }
    select = ["clerk", "rough", "wide", "again"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/conversion.csv"
  }
}

job "formatting" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_orderdate", "o_orderpriority"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      shown  = "format(o_orderdate, '%eee %dd %mmm %yyyy')"
      padded = "zero_pad(o_orderkey, 12)"
      digits = "to_digits(o_orderdate)"
      rank   = "try(int8(left(o_orderpriority, 1 + o_orderkey % 2)))"
    }
    select = ["shown", "padded", "digits", "rank"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/formatting.csv"
  }
}

job "bitwise" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_orderkey", "o_custkey"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      mixed  = "bit_xor(shift_left(o_orderkey, 3), bit_and(o_custkey, 255))"
      ones   = "bit_count(o_orderkey)"
      digits = "bit_expand(o_custkey)"
    }
    select = ["mixed", "ones", "digits"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/bitwise.csv"
  }
}

job "raw" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      hex    = "to_hex(o_clerk)"
      packed = "to_base64(o_comment)"
      size   = "byte_length(o_comment)"
    }
    select = ["hex", "packed", "size"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/raw.csv"
  }
}

job "hash" {
  source "file" "orders" {
    path      = "data/orders.csv"
    schema    = schema.orders
    select    = ["o_clerk", "o_comment"]
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.orders
    columns {
      short = "md5(o_clerk)"
      long  = "sha256(o_comment)"
    }
    select = ["short", "long"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/hash.csv"
  }
}
