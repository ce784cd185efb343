job "load_payments" {
  description = "Loads a bank's feed of XML payments, if they add up to its trailer."

  source "file" "feed" {
    path      = "data/feed.psv"
    schema    = schema.line
    on_reject = "fail"
  }

  source "file" "ledger" {
    path      = "data/ledger.csv"
    schema    = schema.booked
    on_reject = "fail"
  }

  stage "switch" "by_kind" {
    input    = source.feed
    selector = "kind"
    discard  = ["H"]

    output "details" { values = ["D"] }
    output "trailers" { values = ["T"] }
  }

  stage "column_import" "payments" {
    input  = stage.by_kind.details
    column = "body"
    format = "xml"
    root   = "Tx"
    schema = schema.payment
  }

  stage "column_import" "trailer" {
    input     = stage.by_kind.trailers
    column    = "body"
    delimiter = ";"
    schema    = schema.trailer
  }

  stage "assert" "balanced" {
    input    = stage.payments
    unique   = ["reference"]
    not_null = ["payee"]

    total "payments" {
      value   = "count()"
      against = stage.trailer
      equals  = "sum(payments)"
    }

    total "amount" {
      value   = "sum(amount) ?? 0"
      against = stage.trailer
      equals  = "sum(total)"
    }
  }

  stage "modify" "dated" {
    input  = stage.balanced
    drop   = ["kind"]
    rename = { value_date = "date_text" }

    column "value_date" {
      type   = date
      format = "%dd/%mm/%yyyy"
    }
  }

  stage "checksum" "hashed" {
    description = "A payment that is sent again under a new reference has the same fingerprint."
    input       = stage.dated
    column      = "fingerprint"
    exclude     = ["reference"]
  }

  stage "surrogate_key" "keyed" {
    input     = stage.hashed
    column    = "payment_key"
    reference = source.ledger
    after     = "max(payment_key)"
  }

  stage "peek" "first_payments" {
    input   = stage.keyed
    rows    = 2
    columns = ["payment_key", "payee", "amount"]
  }

  stage "copy" "shared" {
    input = stage.keyed

    output "notices" {
      rename = { id = "payment_key" }
      select = ["id", "payee", "amount", "currency"]
    }
  }

  stage "column_export" "notices" {
    input   = stage.shared.notices
    column  = "message"
    columns = ["payee", "amount", "currency"]
    format  = "json"
  }

  target "file" "payments" {
    input = stage.shared
    path  = "out/payments.csv"
  }

  target "file" "notices" {
    input = stage.notices
    path  = "out/notices.csv"
  }
}
