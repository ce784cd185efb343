job "changes" {
  description = "Finds what changed in the accounts overnight, and proves that the changes rebuild today's file."

  source "file" "yesterday" {
    path      = "data/accounts_yesterday.csv"
    schema    = schema.account
    sorted_by = ["account"]
    on_reject = "fail"
  }

  source "file" "today" {
    path      = "data/accounts_today.csv"
    schema    = schema.account
    sorted_by = ["account"]
    on_reject = "fail"
  }

  stage "change_capture" "delta" {
    before    = source.yesterday
    after     = source.today
    partition = hash("account")
    keys      = ["account"]
  }

  stage "change_apply" "rebuilt" {
    before    = source.yesterday
    changes   = stage.delta
    partition = hash("account")
    keys      = ["account"]
  }

  stage "compare" "proof" {
    first         = stage.rebuilt
    second        = source.today
    on_difference = "fail"
  }

  stage "difference" "limits" {
    before    = source.yesterday
    after     = source.today
    partition = hash("account")
    keys      = ["account"]
    values    = ["limit"]
    keep      = ["edit"]
    select    = ["account", "before_limit", "after_limit"]
  }

  target "file" "delta" {
    input = stage.delta
    path  = "out/delta.csv"
  }

  target "file" "limits" {
    input = stage.limits
    path  = "out/limit_changes.csv"
  }
}
