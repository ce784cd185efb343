schema "account" {
  account = string(8)
  holder  = string
  branch  = nullable(string)
  limit   = decimal(10, 2)
}

schema "account_version" {
  account_key = int64
  account     = string(8)
  holder      = string
  branch      = nullable(string)
  valid_from  = date
  valid_to    = date
}

schema "balance" {
  account = string(8)
  balance = decimal(12, 2)
}

schema "loan" {
  loan      = int32
  account   = string(8)
  principal = decimal(12, 2)
  months    = int16
  starts    = date
}
