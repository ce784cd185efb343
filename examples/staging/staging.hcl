# Three jobs that hand rows on through sets. Apply them in this order.

schema "sale" {
  sale     = int64
  shop     = string
  day      = date
  currency = char(3)
  amount   = decimal(12, 2)
}

schema "rate" {
  currency = char(3)
  since    = date
  rate     = decimal(8, 4)
}

job "extract" {
  # In place of cat, this could be any program that prints the rows.
  source "external" "sales" {
    run       = ["cat", "data/sales.csv"]
    schema    = schema.sale
    on_reject = "fail"
  }

  source "file" "rates" {
    path      = "data/rates.csv"
    schema    = schema.rate
    on_reject = "fail"
  }

  target "dataset" "sales" {
    input     = source.sales
    partition = hash("shop")
    sort      = ["shop", desc("day")]
    path      = "out/sales.ds"
  }

  target "lookup_file_set" "rates" {
    input = source.rates
    path  = "out/rates.fs"
    keys  = ["currency"]
    from  = "since"
  }
}

# The columns, the partitioning and the order come from the job above, so this one neither moves nor sorts a row.
job "convert" {
  source "dataset" "sales" { path = "out/sales.ds" }
  source "lookup_file_set" "rates" { path = "out/rates.fs" }

  stage "remove_duplicates" "latest" {
    input = source.sales
    keys  = ["shop"]
  }

  stage "lookup" "rated" {
    input = stage.latest

    reference "rate" {
      input   = source.rates
      keys    = ["currency"]
      at      = "day"
      from    = "since"
      take    = ["rate"]
      on_miss = "fail"
    }
  }

  stage "transformer" "converted" {
    input = stage.rated
    columns { euros = "round(amount * rate, 2)" }
  }

  target "file_set" "latest" {
    input  = stage.converted
    select = ["shop", "day", "euros"]
    path   = "out/latest.fs"
  }
}

job "send" {
  source "file_set" "latest" { path = "out/latest.fs" }

  target "external" "sent" {
    input = source.latest
    shell = "cat > out/latest.csv"
  }
}
