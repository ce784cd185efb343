schema "row" {
  id     = int64
  flag   = nullable(bool)
  i8     = nullable(int8)
  i16    = nullable(int16)
  i32    = nullable(int32)
  u8     = nullable(uint8)
  u16    = nullable(uint16)
  u32    = nullable(uint32)
  u64    = nullable(uint64)
  f32    = nullable(float32)
  f64    = nullable(float64)
  money  = nullable(decimal(12, 2))
  wide   = nullable(decimal(38, 10))
  text   = nullable(string)
  short  = nullable(string(4))
  padded = nullable(char(3))
  bytes  = nullable(binary)
  day    = nullable(date)
  clock  = nullable(time)
  moment = nullable(timestamp)
  zoned  = nullable(timestamptz)
}

schema "rate" {
  currency = string
  since    = date
  rate     = decimal(8, 4)
}

schema "sale" {
  currency = string
  day      = date
}
