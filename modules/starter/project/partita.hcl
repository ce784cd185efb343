# Dev runs these files as they are. Test and prod run what partita promote has pinned for them.
environment "dev" {}

environment "test" {
  promoted_from = "dev"
}

environment "prod" {
  promoted_from = "test"
  strict        = true
}

parameter_set "paths" {
  parameter "landing" {
    type    = string
    default = "data"
  }

  parameter "out" {
    type    = string
    default = "out/dev"
  }

  values "test" { out = "out/test" }
  values "prod" { out = "out/prod" }
}
