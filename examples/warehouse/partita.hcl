# A small warehouse in PostgreSQL: three dirty feeds, a customer dimension with history, and a table of sales.
environment "dev" {}

environment "prod" {
  promoted_from = "dev"
  strict        = true
}

parameter_set "site" {
  parameter "database" {
    type    = string
    default = env("DEV_DATABASE", "postgres://etl@localhost/warehouse_dev")
  }

  parameter "review" {
    type    = string
    default = "out/dev"
  }

  values "prod" {
    database = env("PROD_DATABASE", "postgres://etl@db.example.com/warehouse")
    review   = "out/prod"
  }
}

connection "warehouse" {
  url      = param.site.database
  password = secret("env:WAREHOUSE_PASSWORD")
}

module "std" { source = "std" }
