schema "order_line" {
  order_id   = int64
  line       = int16
  customer   = nullable(string(12))
  sku        = string(12)
  quantity   = int32
  discount   = nullable(decimal(3, 2))
  updated_at = timestamp
}

schema "customer" {
  customer = string(12)
  name     = string
  region   = string

  column "since" {
    type   = date
    header = "Customer since"
    format = "%dd/%mm/%yyyy"
  }
}

schema "product" {
  sku      = string(12)
  category = string
  price    = decimal(10, 2)
}

schema "priced_line" {
  customer = string(12)
  order_id = int64
  line     = int16
  net      = decimal(12, 2)
}
