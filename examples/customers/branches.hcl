schema "branch_extract" {
  branch   = string
  manager  = string
  taken_on = date
}

schema "branch_version" {
  branch_key = int64
  branch     = string
  manager    = string
  valid_from = date
  valid_to   = nullable(date)
}

job "load_branches" {
  description = "Compares two extracts, records new and changed branches in a dimension, and lists those that have closed."

  source "file" "yesterday" {
    path      = "data/managers_2026-03-30.csv"
    schema    = schema.branch_extract
    on_reject = "fail"
  }

  source "file" "today" {
    path      = "data/managers_2026-03-31.csv"
    schema    = schema.branch_extract
    on_reject = "fail"
  }

  source "file" "dimension" {
    path      = "data/branch_dimension.csv"
    schema    = schema.branch_version
    on_reject = "fail"
  }

  stage "container" "delta" {
    container  = module.std.delta
    inputs     = { before = source.yesterday, after = source.today }
    parameters = { keys = ["branch"], ignore = ["taken_on"], max_deletes = 1 }
  }

  stage "funnel" "changed" {
    inputs = [stage.delta.inserted, stage.delta.updated]
  }

  stage "container" "history" {
    container  = module.std.type2_dimension
    inputs     = { rows = stage.changed, dimension = source.dimension }
    parameters = { keys = ["branch"], surrogate_key = "branch_key", as_of = "taken_on", tracked = ["manager"] }
  }

  target "file" "branch_dimension" {
    input = stage.history
    path  = "out/branch_dimension.csv"
  }

  target "file" "closed" {
    input  = stage.delta.deleted
    select = ["branch"]
    path   = "out/closed_branches.csv"
  }

  target "file" "review" {
    input  = stage.history.review
    select = ["branch", "manager", "reject_reason"]
    path   = "out/branch_review.csv"
  }
}
