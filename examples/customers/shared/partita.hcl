# A module: any project can bring in these definitions.

module "std" { source = "std" }

schema "update" {
  customer   = string
  updated_at = timestamp
  email      = string
  card       = nullable(string)
  branch     = nullable(string)
}

function "tidy_email" {
  argument "address" { type = string }

  returns = string
  value   = "lower(trim(address))"
}

container "current" {
  description = "The latest row of each key, with its email address tidied. Other columns pass through."

  parameter "keys" { type = columns }

  input "rows" {
    columns = { email = string, updated_at = timestamp }
  }

  stage "container" "latest" {
    container  = module.std.latest
    input      = input.rows
    parameters = { keys = param.keys, order = ["updated_at"] }
  }

  stage "transformer" "tidy" {
    input = stage.latest

    columns { email = "tidy_email(email)" }
  }

  output "main" { input = stage.tidy }
}
