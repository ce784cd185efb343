# The standard library's tests. Each file has a small job around one container.
module "std" { source = "std" }

schema "account" {
  id      = nullable(string)
  day     = nullable(date)
  balance = decimal(8, 2)
}
