# Payments come from an MQ queue as fixed-width text, and go on to Kafka as Avro. Their confirmations come back the other way.
# `partita test` needs no broker.

connection "mq" {
  url      = "amqp://etl@mq.example.com"
  password = secret("env:MQ_PASSWORD")
}

connection "kafka" {
  url      = "kafka://etl@k1.example.com:9093,k2.example.com:9093"
  password = secret("env:KAFKA_PASSWORD")
}

connection "registry" { url = "https://registry.example.com" }

schema "payment" {
  message_id = string
  account    = string(8)

  column "amount" {
    type              = decimal(9, 2)
    width             = 9
    pad               = "0"
    decimal_separator = "none"
  }
}

schema "confirmation" {
  message_id = string
  status     = string

  column "settled" {
    type   = nullable(date)
    header = "/settlement/date"
  }
}

job "forward" {
  source "queue" "payments" {
    connection  = connection.mq
    queue       = "PAYMENTS.IN"
    format      = "fixed"
    schema      = schema.payment
    id_column   = "message_id"
    allow_empty = true
  }

  target "kafka" "payments" {
    input       = source.payments
    connection  = connection.kafka
    topic       = "payments"
    key_column  = "account"
    format      = "avro"
    registry    = connection.registry
    record_name = "com.example.Payment"
    on_reject   = "fail"
  }

  target "file" "unreadable" {
    input = source.payments.rejects
    path  = "out/unreadable.csv"
    mode  = "append"
  }
}

job "confirm" {
  source "kafka" "confirmations" {
    connection    = connection.kafka
    topic         = "confirmations"
    group         = "mq-bridge"
    format        = "json"
    schema        = schema.confirmation
    may_be_absent = ["settled"]
    on_reject     = "fail"
  }

  stage "filter" "final" {
    input = source.confirmations
    where = "status != 'pending'"
  }

  target "queue" "replies" {
    input              = stage.final
    select             = ["status", "settled"]
    connection         = connection.mq
    queue              = "PAYMENTS.REPLY"
    format             = "xml"
    root               = "Reply"
    body_type          = "text"
    correlation_column = "message_id"
    on_reject          = "fail"
  }
}
