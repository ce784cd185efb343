# The CRM's export, as Excel saves it in Germany.
schema "crm_customer" {
  column "code" {
    type   = nullable(string)
    header = "Kunden-Nr"
  }

  name = string

  column "city" {
    type   = string
    header = "Ort"
  }

  column "changed" {
    type   = date
    header = "Geändert am"
    format = "%dd.%mm.%yyyy"
  }
}

schema "customer" {
  customer_key = int64
  code         = nullable(string)
  name         = string
  city         = string
  valid_from   = date
  valid_to     = nullable(date)
}

job "load_customers" {
  parameter "day" { type = date }

  source "file" "crm" {
    path     = "data/customers_${param.day}.csv"
    encoding = "windows-1252"
    schema   = schema.crm_customer
  }

  source "database" "known" {
    connection = connection.warehouse
    table      = "customers"
    schema     = schema.customer
    on_reject  = "fail"
  }

  stage "transformer" "clean" {
    input = source.crm
    columns { code = "upper(trim(code))" }
  }

  stage "container" "history" {
    container = module.std.type2_dimension
    inputs    = { rows = stage.clean, dimension = source.known }
    parameters = {
      keys          = ["code"]
      surrogate_key = "customer_key"
      as_of         = "changed"
      tracked       = ["city"]
      overwritten   = ["name"]
    }
  }

  target "database" "customers" {
    input      = stage.history.changes
    select     = ["customer_key", "code", "name", "city", "valid_from", "valid_to"]
    connection = connection.warehouse
    table      = "customers"
    mode       = "upsert"
    keys       = ["customer_key"]
    on_reject  = "fail"
  }

  target "file" "unreadable" {
    input = source.crm.rejects
    path  = "${param.site.review}/${param.day}/customers_unreadable.csv"
  }

  target "file" "refused" {
    input = stage.history.review
    path  = "${param.site.review}/${param.day}/customers_refused.csv"
  }
}
