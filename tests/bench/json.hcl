# The json suite's jobs. Each writes the same rows as the file of its name in sql/json/.

schema "order_event" {
  id = int64

  column "customer" {
    type   = int64
    header = "/customer/id"
  }

  column "clerk" {
    type   = nullable(string)
    header = "/customer/clerk"
  }

  priority = nullable(string)
  total    = decimal(15, 2)
  day      = date
  note     = string
}

job "jsonl_to_csv" {
  source "file" "rows" {
    path      = "data/lineitem.jsonl"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  target "file" "out" {
    input = source.rows
    path  = "partita/jsonl_to_csv.csv"
  }
}

job "nested_jsonl_to_csv" {
  source "file" "rows" {
    path      = "data/events.jsonl"
    schema    = schema.order_event
    on_reject = "fail"
  }

  target "file" "out" {
    input = source.rows
    path  = "partita/nested_jsonl_to_csv.csv"
  }
}

job "parquet_to_csv" {
  source "file" "rows" {
    path      = "data/by_duckdb.parquet"
    schema    = schema.lineitem
    on_reject = "fail"
  }

  target "file" "out" {
    input = source.rows
    path  = "partita/parquet_to_csv.csv"
  }
}
