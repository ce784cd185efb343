job "quarter" {
  description = "Turns the plan's spreadsheet into rows, and the expenses into a spreadsheet."

  source "file" "plan" {
    path      = "data/plan.csv"
    schema    = schema.plan
    on_reject = "fail"
  }

  source "file" "expenses" {
    path      = "data/expenses.csv"
    schema    = schema.expense
    on_reject = "fail"
  }

  stage "unpivot" "plan_by_month" {
    input       = source.plan
    name_column = "month"
    nulls       = "drop"

    column "planned" { from = ["jan", "feb", "mar"] }
  }

  target "file" "plan_by_month" {
    input = stage.plan_by_month
    path  = "out/plan_by_month.csv"
  }

  stage "aggregator" "monthly" {
    input     = source.expenses
    partition = hash("department")
    keys      = ["department", "month"]

    columns {
      spent = "sum(amount)"
    }
  }

  stage "pivot" "spent" {
    input   = stage.monthly
    sort    = ["department"]
    keys    = ["department"]
    columns = ["spent"]
    on      = "month"
    values  = ["jan", "feb", "mar"]
  }

  target "file" "spent" {
    input = stage.spent
    path  = "out/spent.csv"
  }
}
