# Reads a day's orders from a web shop, asks it for each customer's country, and posts the large ones to the accounts service.

parameter_set "services" {
  parameter "shop" {
    type    = string
    default = env("SHOP_URL", "https://shop.example.com/api")
  }

  parameter "accounts" {
    type    = string
    default = env("ACCOUNTS_URL", "https://accounts.example.com")
  }
}

connection "shop" {
  url        = param.services.shop
  api_key    = secret("env:SHOP_KEY")
  rate_limit = "500/s"
}

connection "accounts" { url = param.services.accounts }

schema "order" {
  id     = int64
  amount = decimal(12, 2)

  column "customer" {
    type   = string
    header = "/customer/code"
  }
}

schema "customer" {
  column "country" {
    type   = string(2)
    header = "/address/country"
  }
}

job "post_orders" {
  parameter "day" {
    type    = date
    default = "2026-03-31"
  }

  source "rest" "orders" {
    connection = connection.shop
    path       = "orders"
    query      = { day = param.day }
    rows       = "/data"
    paging     = "cursor"
    next       = "/meta/next_cursor"
    total      = "/meta/total"
    schema     = schema.order
    on_reject  = "fail"
  }

  stage "rest" "located" {
    input      = source.orders
    connection = connection.shop
    path       = "customers/{customer}"
    schema     = schema.customer
  }

  stage "filter" "large" {
    input = stage.located
    where = "amount >= 100"
  }

  target "rest" "posted" {
    input            = stage.large
    connection       = connection.accounts
    path             = "postings"
    rows_per_request = 100
    idempotent       = true
    on_reject        = "fail"
  }

  target "file" "unknown" {
    input  = stage.located.rejects
    select = ["id", "customer", "reject_reason"]
    path   = "out/unknown.csv"
  }
}
