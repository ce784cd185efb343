parameter_set "service" {
  parameter "url" {
    type    = string
    default = env("SERVICE_URL")
  }
}

connection "service" { url = param.service.url }

schema "order" {
  o_orderkey      = int64
  o_custkey       = int64
  o_orderstatus   = string
  o_totalprice    = decimal(15, 2)
  o_orderdate     = date
  o_orderpriority = string
  o_clerk         = string
  o_shippriority  = int32
  o_comment       = string
}

job "read" {
  parameter "paging" { type = string }

  source "rest" "orders" {
    connection = connection.service
    rows       = "data"
    paging     = param.paging
    schema     = schema.order
    on_reject  = "fail"
  }

  target "file" "out" {
    input = source.orders
    path  = "partita/out.csv"
  }
}

job "read_cursor" {
  source "rest" "orders" {
    connection = connection.service
    rows       = "data"
    paging     = "cursor"
    next       = "/meta/next_cursor"
    schema     = schema.order
    on_reject  = "fail"
  }

  target "file" "out" {
    input = source.orders
    path  = "partita/out.csv"
  }
}

job "write" {
  source "file" "orders" {
    path      = "orders.csv"
    schema    = schema.order
    on_reject = "fail"
  }

  target "rest" "sent" {
    input            = source.orders
    connection       = connection.service
    rows_per_request = 1000
    on_reject        = "fail"
  }
}

schema "answer" {
  column "name" {
    type   = string
    header = "/customer/name"
  }
}

job "call" {
  source "row_generator" "ids" {
    rows = 20000
    column "id" { type = int64 }
  }

  stage "rest" "asked" {
    input      = source.ids
    connection = connection.service
    path       = "customers/{id}"
    schema     = schema.answer
    parallel   = 4
  }

  target "file" "out" {
    input = stage.asked
    path  = "partita/out.csv"
  }
}
