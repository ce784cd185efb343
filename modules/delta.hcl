container "delta" {
  description = "Finds what has changed between two full extracts. A key that repeats in either fails the job."

  parameter "keys" {
    type        = columns
    description = "The columns that identify a row in both. Nulls are equal."
  }

  parameter "ignore" {
    type        = columns
    default     = []
    description = "Columns whose difference is not a change, such as the time of the extract."
  }

  parameter "max_deletes" {
    type        = int64
    default     = 9223372036854775807
    description = "More deletes than this fail the job, since an extract that was cut short looks like many deletes."
  }

  input "before" {}

  input "after" {}

  stage "change_capture" "compare" {
    before    = input.before
    after     = input.after
    partition = hash(param.keys)
    sort      = param.keys
    keys      = param.keys
    ignore    = param.ignore
  }

  stage "transformer" "split" {
    input = stage.compare

    output "inserted" { where = "change_code == 1" }
    output "deleted" { where = "change_code == 2" }
    output "updated" { where = "change_code == 3" }
  }

  stage "assert" "plausible" {
    input    = stage.split.deleted
    max_rows = "param.max_deletes"
  }

  output "main" {
    input       = stage.split
    optional    = true
    description = "Every change in key order, with a change_code of 1 (inserted), 2 (deleted) or 3 (updated)."
  }

  output "inserted" {
    input    = stage.split.inserted
    optional = true
  }

  output "updated" {
    input    = stage.split.updated
    optional = true
  }

  output "deleted" {
    input    = stage.plausible
    optional = true
  }
}
