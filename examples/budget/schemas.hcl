schema "plan" {
  department = string
  jan        = nullable(decimal(10, 2))
  feb        = nullable(decimal(10, 2))
  mar        = nullable(decimal(10, 2))
}

schema "expense" {
  id         = int64
  department = string
  month      = string
  amount     = decimal(10, 2)
}
