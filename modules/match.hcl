container "match" {
  description = "Adds columns from a reference, and sends each row that has no single match for review."

  parameter "keys" {
    type        = columns
    description = "The columns to match on. Both inputs have them."
  }

  parameter "take" {
    type        = columns
    description = "The reference's columns to add."
  }

  input "rows" {}

  input "reference" {}

  # A blank key would otherwise match a blank in the reference, or pass for one that is merely missing.
  stage "transformer" "keyed" {
    input = input.rows

    reject "blank_key" {
      when   = "any_column(param.keys, is_blank(string(each)))"
      detail = "a key is null or blank"
    }
  }

  stage "lookup" "find" {
    input = stage.keyed

    reference "reference" {
      input       = input.reference
      partition   = entire
      keys        = param.keys
      take        = param.take
      on_miss     = "reject"
      on_multiple = "reject"
    }
  }

  stage "funnel" "doubtful" {
    inputs = [stage.keyed.rejects, stage.find.rejects]
    method = "sequence"
  }

  output "main" {
    input       = stage.find
    description = "The rows with exactly one match, in their order."
  }

  output "review" {
    input       = stage.doubtful
    description = "The others. reject_reason is blank_key, missing_reference or ambiguous_reference."
  }
}

function "is_blank" {
  description = "Whether a text is null, empty or only spaces and tabs."

  argument "text" { type = nullable(string) }

  returns = bool
  value   = "trim(text ?? '') == ''"
}
