# Jobs on data that is unlike TPC-H. Each writes the same rows as the file of its name in sql/untidy/.

schema "event" {
  id      = string
  account = nullable(string)
  moment  = timestamp
  amount  = nullable(decimal(38, 6))
  rate    = nullable(float64)
  city    = nullable(string)
  note    = nullable(string)
}

schema "account" {
  account = string
  holder  = string
  opened  = nullable(timestamp)
}

job "untidy_clean" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    on_reject = "fail"
  }

  stage "transformer" "it" {
    input = source.events
    where = "account != nil"
    columns {
      city   = "upper(trim(city ?? 'unknown'))"
      amount = "round(amount ?? 0, 2)"
      note   = "replace(note, '\\n', ' ')"
      day    = "date(moment)"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_clean.csv"
  }
}

job "untidy_totals" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    select    = ["account", "moment", "amount", "city"]
    on_reject = "fail"
  }

  stage "aggregator" "it" {
    input     = source.events
    partition = hash("account")
    keys      = ["account"]
    columns {
      events = "count()"
      total  = "sum(amount)"
      latest = "max(moment)"
      city   = "min(city)"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_totals.csv"
  }
}

job "untidy_groups" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    select    = ["account", "moment", "amount", "city"]
    on_reject = "fail"
  }

  stage "transformer" "dated" {
    input = source.events
    columns { day = "date(moment)" }
  }

  stage "aggregator" "it" {
    input     = stage.dated
    partition = hash("account")
    keys      = ["account", "city", "day"]
    columns {
      events = "count()"
      total  = "sum(amount)"
    }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_groups.csv"
  }
}

job "untidy_join" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    select    = ["id", "account", "amount"]
    on_reject = "fail"
  }

  source "file" "accounts" {
    path      = "data/.untidy/accounts.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  stage "join" "it" {
    inputs    = [source.events, source.accounts]
    partition = hash("account")
    keys      = ["account"]
    kind      = "left"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_join.csv"
  }
}

job "untidy_sort" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    on_reject = "fail"
  }

  target "file" "out" {
    input = source.events
    sort  = ["city", "account", desc("moment"), "id"]
    path  = "partita/untidy_sort.csv"
  }
}

job "untidy_latest" {
  source "file" "events" {
    path      = "data/.untidy/events.csv"
    schema    = schema.event
    on_reject = "fail"
  }

  stage "remove_duplicates" "it" {
    input     = source.events
    partition = hash("account")
    sort      = ["account", desc("moment"), "id"]
    keys      = ["account"]
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_latest.csv"
  }
}

job "untidy_wide" {
  source "file" "rows" {
    path      = "data/.untidy/wide.csv"
    schema    = schema.wide
    on_reject = "fail"
  }

  stage "filter" "it" {
    input = source.rows
    where = "c0 % 10 > 0"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_wide.csv"
  }
}

job "untidy_files" {
  source "file" "events" {
    path      = "data/.untidy/small/*/*.csv"
    schema    = schema.event
    on_reject = "fail"
  }

  stage "filter" "it" {
    input = source.events
    where = "amount > 0"
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/untidy_files.csv"
  }
}
