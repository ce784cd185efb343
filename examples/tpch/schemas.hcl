# The tables of TPC-H, as DuckDB's dbgen writes them.

schema "lineitem" {
  l_orderkey      = int64
  l_partkey       = int64
  l_suppkey       = int64
  l_linenumber    = int32
  l_quantity      = decimal(15, 2)
  l_extendedprice = decimal(15, 2)
  l_discount      = decimal(15, 2)
  l_tax           = decimal(15, 2)
  l_returnflag    = string(1)
  l_linestatus    = string(1)
  l_shipdate      = date
  l_commitdate    = date
  l_receiptdate   = date
  l_shipinstruct  = string
  l_shipmode      = string
  l_comment       = string
}

schema "orders" {
  o_orderkey      = int64
  o_custkey       = int64
  o_orderstatus   = string(1)
  o_totalprice    = decimal(15, 2)
  o_orderdate     = date
  o_orderpriority = string
  o_clerk         = string
  o_shippriority  = int32
  o_comment       = string
}

schema "customer" {
  c_custkey    = int64
  c_name       = string
  c_address    = string
  c_nationkey  = int32
  c_phone      = string
  c_acctbal    = decimal(15, 2)
  c_mktsegment = string
  c_comment    = string
}

schema "part" {
  p_partkey     = int64
  p_name        = string
  p_mfgr        = string
  p_brand       = string
  p_type        = string
  p_size        = int32
  p_container   = string
  p_retailprice = decimal(15, 2)
  p_comment     = string
}

schema "partsupp" {
  ps_partkey    = int64
  ps_suppkey    = int64
  ps_availqty   = int64
  ps_supplycost = decimal(15, 2)
  ps_comment    = string
}

schema "supplier" {
  s_suppkey   = int64
  s_name      = string
  s_address   = string
  s_nationkey = int32
  s_phone     = string
  s_acctbal   = decimal(15, 2)
  s_comment   = string
}

schema "nation" {
  n_nationkey = int32
  n_name      = string
  n_regionkey = int32
  n_comment   = string
}

schema "region" {
  r_regionkey = int32
  r_name      = string
  r_comment   = string
}

function "net" {
  argument "price" { type = decimal(15, 2) }
  argument "discount" { type = decimal(15, 2) }

  returns = decimal(31, 4)
  value   = "price * (1 - discount)"
}
