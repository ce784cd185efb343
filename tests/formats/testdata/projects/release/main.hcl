environment "dev" {}
environment "prod" { promoted_from = "dev" }

schema "sale" { amount = int64 }

job "scale" {
  parameter "by" { type = int64 }
  parameter "plus" { type = int64 }

  source "file" "sales" {
    path      = "sales.csv"
    schema    = schema.sale
    on_reject = "fail"
  }

  stage "transformer" "scaled" {
    input = source.sales
    columns { amount = "amount * param.by + param.plus" }
  }

  target "file" "out" {
    input = stage.scaled
    path  = "out.csv"
  }
}
