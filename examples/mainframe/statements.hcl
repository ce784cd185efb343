# Reads a mainframe's variable-length statements, and sends back each account's total.
job "statements" {
  source "complex_flat_file" "statements" {
    path            = "data/statements.dat"
    copybook        = "copybooks/statement.cpy"
    encoding        = "ibm037"
    records         = "rdw"
    trailer_records = 1

    field "credit_limit" { null = ["spaces"] }

    record "header" {
      field  = "record_type"
      values = ["H"]
      layout = ["statement_header"]
    }

    record "postings" {
      field     = "record_type"
      values    = ["A"]
      layout    = ["account"]
      normalize = "posting"
      select    = ["account_id", "product", "credit_limit", "posting_index", "amount"]
    }
  }

  stage "aggregator" "totals" {
    input     = source.statements.postings
    partition = hash("account_id")
    keys      = ["account_id"]
    columns {
      sum = "sum(amount)"
    }
  }

  stage "transformer" "sized" {
    input = stage.totals
    columns {
      total = "decimal(sum ?? 0, 13, 2)"
    }
  }

  target "complex_flat_file" "totals" {
    input    = stage.sized
    sort     = ["account_id"]
    path     = "out/totals.dat"
    copybook = "copybooks/total.cpy"
    encoding = "ibm037"
  }

  target "file" "day" {
    input = source.statements.header
    path  = "out/day.csv"
  }

  target "file" "postings" {
    input = source.statements.postings
    path  = "out/postings.csv"
  }

  target "file" "bad_records" {
    input  = source.statements.rejects
    select = ["source_line", "reject_reason", "reject_detail"]
    path   = "out/bad_records.csv"
  }
}
