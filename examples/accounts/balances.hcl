job "balances" {
  description = "Adds the ledger's balances to the accounts, and sets aside any that no account has."

  source "file" "accounts" {
    path      = "data/accounts_today.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  source "file" "ledger" {
    path      = "data/balances.csv"
    schema    = schema.balance
    on_reject = "fail"
  }

  stage "merge" "merged" {
    master    = source.accounts
    partition = hash("account")
    sort      = ["account"]
    keys      = ["account"]
    select    = ["account", "limit", "balance"]

    update "ledger" {
      input   = source.ledger
      on_miss = "reject"
    }
  }

  target "file" "balances" {
    input = stage.merged
    path  = "out/balances.csv"
  }

  target "file" "orphans" {
    input  = stage.merged.ledger_rejects
    select = ["account", "balance", "reject_reason"]
    path   = "out/orphan_balances.csv"
  }
}
