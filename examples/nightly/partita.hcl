environment "dev" {
  # This is also the default. It is stated so that the example runs where CI is set.
  ledger { url = "sqlite:.partita/ledger.db" }
}

environment "prod" {
  strict        = true
  partitions    = 8
  promoted_from = "dev"

  ledger {
    url      = "postgres://etl@db.example.com/ledger"
    password = secret("env:LEDGER_PASSWORD")
  }
}

parameter_set "paths" {
  parameter "landing" {
    type    = string
    default = "data"
  }

  values "prod" { landing = "/srv/landing" }
}

connection "warehouse" {
  url = "sqlite:warehouse.db"
}

schema "event" {
  row_id     = string
  customer   = nullable(string(20))
  amount     = decimal(12, 2)
  updated_at = timestamp

  column "booked" {
    type   = nullable(date)
    header = "Booked on"
    format = "%dd/%mm/%yyyy"
  }
}

schema "customer" {
  code         = string
  warehouse_id = string
}
