job "load_customers" {
  parameter "day" { type = date }

  source "file" "events" {
    path   = "${param.paths.landing}/events_${param.day}.csv"
    schema = schema.event
  }

  source "database" "customers" {
    connection = connection.warehouse
    query      = "select code, warehouse_id from customers"
    schema     = schema.customer
    on_reject  = "fail"
  }

  stage "transformer" "clean" {
    input = source.events
    columns { # added or replaced; the other columns pass through
      code = "upper(trim(customer ?? ''))"
    }
    reject "blank_key" { when = "trim(customer ?? '') == ''" }
  }

  stage "remove_duplicates" "latest" {
    input     = stage.clean
    partition = hash("code")
    sort      = ["code", desc("updated_at"), "row_id"]
    keys      = ["code"]
    keep      = "first" # the others leave by stage.latest.duplicates
  }

  stage "lookup" "matched" {
    input = stage.latest
    reference "customer" {
      input       = source.customers
      partition   = entire
      keys        = ["code"]
      take        = ["warehouse_id"]
      on_miss     = "reject" # or continue, drop, fail
      on_multiple = "reject" # or first, last, all; default fail
    }
  }

  target "database" "facts" {
    input      = stage.matched
    select     = ["warehouse_id", "amount", "updated_at"]
    connection = connection.warehouse
    table      = "customer_facts"
    create     = true
    mode       = "upsert"
    keys       = ["warehouse_id"]
    on_reject  = "fail"
  }

  target "file" "bad_lines" {
    input = source.events.rejects
    path  = "out/bad_lines.csv"
  }

  stage "funnel" "review" {
    inputs = [stage.clean.rejects, stage.matched.rejects]
    select = ["row_id", "reject_reason"]
  }

  target "file" "for_review" {
    input = stage.review
    path  = "out/review.csv"
  }
}
