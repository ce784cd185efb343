container "latest" {
  description = "Keeps the latest row of each key."

  parameter "keys" {
    type        = columns
    description = "The columns that identify a record. Nulls are equal."
  }

  parameter "order" {
    type        = sort_keys
    description = "Orders a key's rows from oldest to latest. A null is oldest, and of equals the later in the source wins."
  }

  input "rows" {}

  stage "remove_duplicates" "pick" {
    input     = input.rows
    partition = hash(param.keys)
    sort      = [param.keys, param.order]
    keys      = param.keys
    keep      = "last"
  }

  output "main" {
    input       = stage.pick
    description = "One row for each key."
  }

  output "superseded" {
    input       = stage.pick.duplicates
    optional    = true
    description = "The older rows."
  }
}
