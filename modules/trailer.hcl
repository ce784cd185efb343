container "trailer_count" {
  description = "Fails the job unless there is one trailer row, and it gives the number of rows."

  parameter "count" {
    type        = column
    description = "The trailer's column that holds the number."
  }

  input "rows" {}

  input "trailer" {
    columns = { (param.count) = nullable(decimal(38, 0)) }
  }

  stage "assert" "one_trailer" {
    input = input.trailer
    rows  = 1
  }

  stage "assert" "counted" {
    input = input.rows

    total "trailer_count" {
      value   = "count()"
      against = stage.one_trailer
      equals  = "max(column(param.count))"
    }
  }

  output "main" {
    input       = stage.counted
    optional    = true
    description = "The rows, unchanged."
  }
}
