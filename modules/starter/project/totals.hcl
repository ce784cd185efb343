schema "sale" {
  id     = int64
  region = string
  amount = decimal(12, 2)
}

job "totals" {
  source "file" "sales" {
    path      = "${param.paths.landing}/sales.csv"
    schema    = schema.sale
    on_reject = "fail"
  }

  stage "transformer" "clean" {
    input = source.sales

    reject "negative" { when = "amount < 0" }

    columns {
      region = "upper(trim(region))"
    }
  }

  stage "aggregator" "by_region" {
    input     = stage.clean
    partition = hash("region")
    keys      = ["region"]

    columns {
      sales = "count()"
      total = "sum(amount)"
    }
  }

  target "file" "totals" {
    input = stage.by_region
    path  = "${param.paths.out}/totals.csv"
  }

  target "file" "review" {
    input  = stage.clean.rejects
    select = ["id", "amount", "reject_reason"]
    path   = "${param.paths.out}/review.csv"
  }
}
