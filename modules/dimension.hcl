container "type2_dimension" {
  description = "Loads a dimension that keeps its history. Loading the same rows again changes nothing."

  parameter "keys" {
    type        = columns
    description = "The business key."
  }

  parameter "surrogate_key" {
    type        = column
    description = "The dimension's integer key."
  }

  parameter "as_of" {
    type        = column
    description = "The rows' column that says when their values took effect."
  }

  parameter "tracked" {
    type        = columns
    description = "Columns whose change ends a version and starts another."
  }

  parameter "overwritten" {
    type        = columns
    default     = []
    description = "Columns whose latest value replaces that of every version."
  }

  parameter "valid_from" {
    type        = column
    default     = "valid_from"
    description = "The dimension's column with a version's first moment."
  }

  parameter "valid_to" {
    type        = column
    default     = "valid_to"
    description = "The one with the moment after its last, which is null until it ends."
  }

  input "rows" {}

  input "dimension" {}

  stage "assert" "distinct_versions" {
    input  = input.dimension
    unique = [param.surrogate_key]
  }

  stage "filter" "open" {
    input = input.dimension
    where = "column(param.valid_to) == nil"
  }

  stage "assert" "one_open_version" {
    input  = stage.open
    unique = param.keys
  }

  # Rows with a blank key would all become versions of one member.
  stage "transformer" "usable" {
    input = input.rows

    reject "blank_key" {
      when   = "any_column(param.keys, is_blank(string(each)))"
      detail = "a key is null or blank"
    }

    reject "undated" {
      when   = "column(param.as_of) == nil"
      detail = "the row has no date to take effect from"
    }
  }

  stage "scd" "load" {
    input          = stage.usable
    dimension      = stage.distinct_versions
    partition      = hash(param.keys)
    keys           = param.keys
    surrogate_key  = param.surrogate_key
    type1          = param.overwritten
    type2          = param.tracked
    effective_from = param.valid_from
    effective_to   = param.valid_to
    as_of          = "required(column(param.as_of))"
  }

  stage "funnel" "doubtful" {
    inputs = [stage.usable.rejects, stage.load.rejects]
    method = "sequence"
  }

  output "main" {
    input       = stage.load.dimension
    optional    = true
    description = "The whole dimension as it now stands."
  }

  output "changes" {
    input       = stage.load.changes
    optional    = true
    description = "Only its new and altered rows, with a change_code of 1 or 3."
  }

  output "keyed" {
    input       = stage.load
    optional    = true
    description = "The rows, each with the surrogate key of its version."
  }

  output "review" {
    input       = stage.doubtful
    description = "The rows that were not applied. reject_reason is blank_key, undated or late_change."
  }
}
