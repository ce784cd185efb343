container "mask" {
  description = "Replaces personal values with strings that are safe to share. Other columns pass through."

  parameter "pseudonymize" {
    type        = columns
    default     = []
    description = "Each value becomes a keyed digest of its text, so equal values still join. Null stays null."
  }

  parameter "keep_last_four" {
    type        = columns
    default     = []
    description = "All but the last four characters become stars. Null stays null."
  }

  parameter "redact" {
    type        = columns
    default     = []
    description = "Every value becomes three stars, null included."
  }

  parameter "secret" {
    type        = string
    default     = ""
    description = "The digest's key. The job fails if pseudonymize has none."
  }

  input "rows" {}

  # Its rejects are not an output, since they would carry the values as they came.
  stage "transformer" "replace" {
    input     = input.rows
    on_reject = "fail"

    reject "no_secret" {
      when   = "any_column(param.pseudonymize, param.secret == '')"
      detail = "the parameter secret is empty, so anyone could work out the pseudonyms"
    }

    columns {
      each {
        names = param.pseudonymize
        value = "hmac_sha256(string(each), param.secret)"
      }

      each {
        names = param.keep_last_four
        value = "last_four(string(each))"
      }

      each {
        names = param.redact
        value = "'***'"
      }
    }
  }

  output "main" { input = stage.replace }
}

function "last_four" {
  description = "Stars in place of all but the last four characters, or of all if there are fewer than eight."

  argument "text" { type = nullable(string) }

  returns = nullable(string)
  value   = "pad_left(length(text) < 8 ? '' : right(text, 4), length(text), '*')"
}
