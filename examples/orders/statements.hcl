job "statements" {
  description = "Gives each customer's priced lines a running balance. It reads what load_orders wrote."

  source "file" "lines" {
    path      = "${param.paths.out}/order_lines.csv"
    schema    = schema.priced_line
    on_reject = "fail"
  }

  stage "filter" "billable" {
    input = source.lines
    where = "net > 0"
  }

  stage "sort" "by_customer" {
    input     = stage.billable
    partition = hash("customer")
    keys      = ["customer", "order_id", "line"]
  }

  stage "transformer" "balanced" {
    input = stage.by_customer
    keys  = ["customer"]

    variable "owed" {
      type    = decimal(18, 2)
      initial = "0"
      value   = "owed + net"
    }

    columns {
      balance = "owed"
    }
  }

  target "file" "statements" {
    input = stage.balanced
    path  = "${param.paths.out}/statements.csv"
  }
}
