schema "payment" {
  reference = string
  amount    = decimal(12, 2)
}

schema "trailer" {
  payments = int32
  total    = decimal(15, 2)
}

job "load_payments" {
  source "file" "payments" {
    path      = "data/payments.csv"
    schema    = schema.payment
    on_reject = "fail"
  }

  source "file" "trailer" {
    path      = "data/trailer.csv"
    schema    = schema.trailer
    on_reject = "fail"
  }

  stage "assert" "balanced" {
    input  = source.payments
    unique = ["reference"]

    total "amount" {
      value   = "sum(amount) ?? 0"
      against = source.trailer
      equals  = "sum(total)"
    }
  }

  target "file" "payments" {
    input = stage.balanced
    path  = "out/payments.csv"
  }
}
