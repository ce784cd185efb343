module "std" { source = "std" }

module "shared" { source = "./shared" }
