schema "trailer" {
  records = int64
}

schema "branch" {
  branch = string
  region = string
}

job "load_customers" {
  description = "Checks a feed against its trailer, keeps each customer's latest row, and adds the branch's region."

  source "file" "updates" {
    path      = "data/updates.csv"
    schema    = module.shared.update
    on_reject = "fail"
  }

  source "file" "trailer" {
    path      = "data/updates_trailer.csv"
    schema    = schema.trailer
    on_reject = "fail"
  }

  source "file" "branches" {
    path      = "data/branches.csv"
    schema    = schema.branch
    on_reject = "fail"
  }

  stage "container" "complete" {
    container  = module.std.trailer_count
    inputs     = { rows = source.updates, trailer = source.trailer }
    parameters = { count = "records" }
  }

  stage "container" "current" {
    container  = module.shared.current
    input      = stage.complete
    parameters = { keys = ["customer"] }
  }

  stage "container" "placed" {
    container  = module.std.match
    inputs     = { rows = stage.current, reference = source.branches }
    parameters = { keys = ["branch"], take = ["region"] }
    select     = ["customer", "email", "card", "region"]
  }

  target "file" "customers" {
    input = stage.placed
    path  = "out/customers.csv"
  }

  stage "container" "masked" {
    container  = module.std.mask
    input      = stage.placed
    parameters = { keep_last_four = ["card"], redact = ["email"] }
  }

  target "file" "for_analysts" {
    input = stage.masked
    path  = "out/for_analysts.csv"
  }

  target "file" "review" {
    input  = stage.placed.review
    select = ["customer", "branch", "reject_reason"]
    path   = "out/review.csv"
  }
}
