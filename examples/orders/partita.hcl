environment "dev" {}

environment "prod" {
  strict        = true
  partitions    = 8
  promoted_from = "dev"
}

parameter_set "paths" {
  parameter "landing" {
    type    = string
    default = "data"
  }

  parameter "out" {
    type    = string
    default = "out"
  }

  values "prod" {
    landing = "/srv/landing"
    out     = env("ORDERS_OUT", "/srv/warehouse")
  }
}
