job "audit" {
  description = "Shares the largest expense, every third one and the latest between two desks."

  source "file" "expenses" {
    path      = "data/expenses.csv"
    schema    = schema.expense
    on_reject = "fail"
  }

  stage "head" "largest" {
    input = source.expenses
    sort  = [desc("amount")]
    rows  = 1
  }

  stage "sample" "spread" {
    input = source.expenses
    every = 3
  }

  stage "tail" "latest" {
    input = source.expenses
    rows  = 1
  }

  stage "funnel" "chosen" {
    inputs = [stage.largest, stage.spread, stage.latest]
  }

  stage "column_generator" "audit" {
    input = stage.chosen

    column "desk" {
      type   = char(1)
      values = ["A", "B"]
    }
  }

  target "file" "audit" {
    input = stage.audit
    path  = "out/audit.csv"
  }

  source "row_generator" "fridays" {
    rows = 4

    column "week" {
      type  = int8
      start = 14
    }

    column "day" {
      type  = date
      start = "2026-04-03"
      step  = 7
    }
  }

  target "file" "review_days" {
    input = source.fridays
    path  = "out/review_days.csv"
  }
}
