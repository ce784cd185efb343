# A project of its own, whose orders.csv is some of the TPC-H orders, with no header.

parameter_set "bench" {
  parameter "broker" {
    type    = string
    default = env("PARTITA_BENCH_BROKER")
  }
  parameter "registry" {
    type    = string
    default = env("PARTITA_BENCH_REGISTRY")
  }
}

connection "kafka" { url = param.bench.broker }
connection "registry" { url = param.bench.registry }

connection "rabbitmq" {
  url      = param.bench.broker
  password = secret("env:PARTITA_TEST_PASSWORD")
}

schema "orders" {
  o_orderkey      = int64
  o_custkey       = int64
  o_orderstatus   = string(1)
  o_totalprice    = decimal(15, 2)
  o_orderdate     = date
  o_orderpriority = string
  o_clerk         = string
  o_shippriority  = int32
  o_comment       = string
}

job "kafka_write" {
  source "file" "orders" {
    path      = "orders.csv"
    header    = false
    schema    = schema.orders
    on_reject = "fail"
  }

  target "kafka" "orders" {
    input      = source.orders
    connection = connection.kafka
    topic      = "orders"
    format     = "delimited"
    on_reject  = "fail"
  }
}

job "kafka_read" {
  source "kafka" "orders" {
    connection = connection.kafka
    topic      = "orders"
    format     = "delimited"
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "orders" {
    input  = source.orders
    path   = "partita/out.csv"
    header = false
  }
}

job "kafka_avro_write" {
  source "file" "orders" {
    path      = "orders.csv"
    header    = false
    schema    = schema.orders
    on_reject = "fail"
  }

  target "kafka" "orders" {
    input      = source.orders
    connection = connection.kafka
    topic      = "orders"
    format     = "avro"
    registry   = connection.registry
    on_reject  = "fail"
  }
}

job "kafka_avro_read" {
  source "kafka" "orders" {
    connection = connection.kafka
    topic      = "orders"
    format     = "avro"
    registry   = connection.registry
    schema     = schema.orders
    on_reject  = "fail"
  }

  target "file" "orders" {
    input  = source.orders
    path   = "partita/out.csv"
    header = false
  }
}

job "queue_write" {
  source "file" "orders" {
    path      = "orders.csv"
    header    = false
    schema    = schema.orders
    on_reject = "fail"
  }

  target "queue" "orders" {
    input      = source.orders
    connection = connection.rabbitmq
    queue      = "bench_orders"
    format     = "delimited"
    on_reject  = "fail"
  }
}

job "queue_read" {
  source "queue" "orders" {
    connection   = connection.rabbitmq
    queue        = "bench_orders"
    format       = "delimited"
    max_messages = 20000
    schema       = schema.orders
    on_reject    = "fail"
  }

  target "file" "orders" {
    input  = source.orders
    path   = "partita/out.csv"
    header = false
  }
}
