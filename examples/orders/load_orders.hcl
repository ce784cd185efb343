job "load_orders" {
  description = "Prices the day's order lines from every shop, and totals them by region."

  parameter "day" {
    type    = date
    default = "2026-03-31"
  }

  source "file" "lines" {
    path        = "${param.paths.landing}/orders_${param.day}_*.csv"
    schema      = schema.order_line
    max_rejects = "25%"
  }

  source "file" "customers" {
    path      = "${param.paths.landing}/customers.csv"
    schema    = schema.customer
    on_reject = "fail"
  }

  source "file" "products" {
    path      = "${param.paths.landing}/products.csv"
    schema    = schema.product
    on_reject = "fail"
  }

  # A shop sends a line again when it changes.
  stage "remove_duplicates" "latest" {
    input     = source.lines
    partition = hash("order_id")
    sort      = ["order_id", "line", desc("updated_at")]
    keys      = ["order_id", "line"]
  }

  stage "transformer" "clean" {
    input = stage.latest

    reject "blank_customer" { when = "trim(customer ?? '') == ''" }
    reject "bad_quantity" { when = "quantity <= 0" }

    columns {
      customer = "upper(trim(customer ?? ''))"
      discount = "discount ?? 0"
    }
  }

  stage "lookup" "known" {
    input = stage.clean

    reference "customer" {
      input       = source.customers
      partition   = entire
      keys        = ["customer"]
      take        = ["name", "region"]
      on_miss     = "reject"
      on_multiple = "reject"
    }
  }

  # A left join, so that a line with no product is seen and not lost.
  stage "join" "listed" {
    inputs    = [stage.known, source.products]
    partition = hash("sku")
    keys      = ["sku"]
    kind      = "left"
  }

  stage "transformer" "priced" {
    input = stage.listed

    reject "unknown_product" { when = "price == nil" }

    columns {
      day = "param.day"
      net = "round(quantity * price * (1 - discount), 2)"
    }
  }

  stage "aggregator" "by_region" {
    input     = stage.priced
    partition = hash("region")
    keys      = ["region", "category"]

    columns {
      lines = "count()"
      units = "sum(quantity)"
      net   = "sum(net)"
    }
  }

  stage "funnel" "review" {
    inputs = [stage.clean.rejects, stage.known.rejects, stage.priced.rejects]
    select = ["order_id", "line", "reject_reason", "reject_detail"]
  }

  target "file" "facts" {
    input  = stage.priced
    select = ["day", "order_id", "line", "customer", "name", "sku", "quantity", "net"]
    path   = "${param.paths.out}/order_lines.csv"
  }

  target "file" "totals" {
    input = stage.by_region
    path  = "${param.paths.out}/totals.csv"
  }

  target "file" "for_review" {
    input = stage.review
    path  = "${param.paths.out}/review.csv"
  }

  target "file" "bad_lines" {
    input = source.lines.rejects
    path  = "${param.paths.out}/bad_lines.csv"
  }
}
