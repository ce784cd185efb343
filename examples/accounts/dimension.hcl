job "dimension" {
  description = "Keeps the history of each account's branch, and books loan instalments against the version of their day."

  parameter "day" {
    type    = date
    default = "2026-03-31"
  }

  source "file" "today" {
    path      = "data/accounts_today.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  source "file" "history" {
    path      = "data/account_history.csv"
    schema    = schema.account_version
    on_reject = "fail"
  }

  source "file" "loans" {
    path      = "data/loans.csv"
    schema    = schema.loan
    on_reject = "fail"
  }

  stage "scd" "accounts" {
    input          = source.today
    dimension      = source.history
    partition      = hash("account")
    keys           = ["account"]
    surrogate_key  = "account_key"
    type1          = ["holder"]
    type2          = ["branch"]
    effective_from = "valid_from"
    effective_to   = "valid_to"
    open_end       = "'9999-12-31'"
    as_of          = "param.day"
  }

  # The last instalment takes up the rounding, so that they add up to the principal.
  stage "transformer" "instalments" {
    input = source.loans

    variable "usual" { value = "round(principal / months, 2)" }

    loop "n" { while = "n <= months" }

    columns {
      due    = "add_days(starts, 30 * (n - 1))"
      amount = "n < months ? usual : principal - usual * (months - 1)"
    }
  }

  stage "lookup" "booked" {
    input  = stage.instalments
    select = ["loan", "due", "amount", "account_key"]

    reference "version" {
      input     = stage.accounts.dimension
      partition = entire
      keys      = ["account"]
      at        = "due"
      from      = "valid_from"
      to        = "valid_to"
      take      = ["account_key"]
      on_miss   = "fail"
    }
  }

  target "file" "history" {
    input = stage.accounts.dimension
    path  = "out/account_history.csv"
  }

  target "file" "instalments" {
    input = stage.booked
    path  = "out/instalments.csv"
  }
}
