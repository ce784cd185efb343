package harness

import "fmt"

// Copying returns a job, copy, from a file with some columns to another. Each of in and out is a file's settings.
// Its rejects go to rejects.csv, as their lines and reasons, and to details.csv.
func Copying(columns, in, out string) string {
	return fmt.Sprintf(`
schema "row" {
%s
}
job "copy" {
  source "file" "in" {
    %s
    schema      = schema.row
    max_rejects = "100%%"
  }
  target "file" "out" {
    input = source.in
    %s
  }
  target "file" "rejects" {
    input  = source.in.rejects
    select = ["source_line", "reject_reason"]
    path   = "rejects.csv"
  }
  target "file" "details" {
    input  = source.in.rejects
    select = ["record", "reject_detail"]
    path   = "details.csv"
  }
}`, columns, in, out)
}
