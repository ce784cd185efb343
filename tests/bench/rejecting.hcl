# A job that rejects nothing, and the same with half of the rows refused by the source, or by an expression.

schema "priced" {
  id    = int64
  day   = date
  price = decimal(15, 2)
  note  = string
}

job "rejecting" {
  parameter "file" { type = string }
  parameter "parts" { type = int64 }

  source "file" "lines" {
    path        = "data/${param.file}.csv"
    schema      = schema.priced
    max_rejects = "100%"
  }

  stage "transformer" "it" {
    input = source.lines
    columns { each = "round(price / (param.parts - id % 2), 2)" }
  }

  target "file" "out" {
    input = stage.it
    path  = "partita/rejecting.csv"
  }

  target "file" "unread" {
    input = source.lines.rejects
    path  = "partita/unread.csv"
  }

  target "file" "refused" {
    input = stage.it.rejects
    path  = "partita/refused.csv"
  }
}
