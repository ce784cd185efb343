schema "line" {
  kind = char(1)
  body = string
}

schema "payment" {
  column "reference" {
    type   = string(35)
    header = "@Ref"
  }

  column "amount" {
    type   = decimal(12, 2)
    header = "Amt"
  }

  column "currency" {
    type   = char(3)
    header = "Amt/@Ccy"
  }

  column "payee" {
    type   = nullable(string)
    header = "Cdtr/Nm"
  }

  column "date_text" {
    type   = string
    header = "Dt"
  }
}

schema "trailer" {
  payments = int32
  total    = decimal(15, 2)
}

schema "booked" {
  payment_key = int64
}
