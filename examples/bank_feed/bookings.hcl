# A bank's feed, described by a DataStage schema file, becomes fixed-width records for a ledger that takes only ASCII.

schema "booking" {
  schema_file = "bookings.schema"
}

schema "posting" {
  account = string(10)

  column "booked" {
    type   = date
    format = "%yyyy%mm%dd"
    width  = 8
  }

  column "amount" {
    type              = decimal(11, 2)
    width             = 12
    pad               = "0"
    decimal_separator = "none"
  }

  payee = nullable(string(40))
}

job "post_bookings" {
  source "file" "bookings" {
    path                = "data/bookings.txt"
    schema              = schema.booking
    header              = false
    title               = "HDR;BANK01;{any}"
    trailer             = "TRL;{rows}"
    thousands_separator = "."
    line_column         = "line"
    on_reject           = "fail"
  }

  target "file" "postings" {
    input    = source.bookings
    schema   = schema.posting
    path     = "out/postings.txt"
    format   = "fixed"
    encoding = "ascii"
    trailer  = "END{rows:6}"
  }

  target "file" "review" {
    input  = target.postings.rejects
    select = ["line", "payee", "reject_reason"]
    path   = "out/review.csv"
  }
}
