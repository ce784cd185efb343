schema "web_order" {
  id = int64

  column "customer_code" {
    type   = string
    header = "/customer/code"
  }

  total = decimal(9, 2)
}

job "load_sales" {
  parameter "day" { type = date }

  source "file" "web" {
    path   = "data/orders_${param.day}.jsonl"
    schema = schema.web_order
  }

  source "complex_flat_file" "tills" {
    path     = "data/tills_${param.day}.dat"
    copybook = "copybooks/till.cpy"
    encoding = "ibm037"
  }

  source "database" "customers" {
    connection = connection.warehouse
    table      = "customers"
    schema     = schema.customer
    on_reject  = "fail"
  }

  # The shop sends an order again when it changes.
  stage "remove_duplicates" "final" {
    input     = source.web
    partition = hash("id")
    sort      = ["id"]
    keys      = ["id"]
    keep      = "last"
  }

  stage "transformer" "web_sales" {
    input  = stage.final
    select = ["channel", "sale_id", "customer_code", "amount"]
    columns {
      channel = "'web'"
      sale_id = "id"
      amount  = "total"
    }
  }

  stage "transformer" "till_sales" {
    input = source.tills
    columns { channel = "'till'" }
  }

  stage "funnel" "all" {
    inputs = [stage.web_sales, stage.till_sales]
  }

  stage "transformer" "clean" {
    input = stage.all
    columns {
      code = "upper(trim(customer_code))"
      day  = "param.day"
    }
  }

  # The customer as they were on that day.
  stage "lookup" "keyed" {
    input = stage.clean
    reference "customer" {
      input     = source.customers
      partition = entire
      keys      = ["code"]
      at        = "day"
      from      = "valid_from"
      to        = "valid_to"
      take      = ["customer_key"]
      on_miss   = "reject"
    }
  }

  target "database" "sales" {
    input      = stage.keyed
    select     = ["day", "channel", "sale_id", "customer_key", "amount"]
    connection = connection.warehouse
    table      = "sales"
    mode       = "replace"
    where      = "day = param.day"
    on_reject  = "fail"
  }

  stage "funnel" "unreadable" {
    inputs = [source.web.rejects, source.tills.rejects]
  }

  target "file" "unreadable" {
    input = stage.unreadable
    path  = "${param.site.review}/${param.day}/sales_unreadable.csv"
  }

  target "file" "refused" {
    input = stage.keyed.rejects
    path  = "${param.site.review}/${param.day}/sales_refused.csv"
  }
}
