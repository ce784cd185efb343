schema "owner" {
  id   = string
  name = string
}

job "match" {
  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.account
    on_reject = "fail"
  }

  source "file" "owners" {
    path      = "owners.csv"
    schema    = schema.owner
    on_reject = "fail"
  }

  stage "container" "owned" {
    container  = module.std.match
    inputs     = { rows = source.rows, reference = source.owners }
    parameters = { keys = ["id"], take = ["name"] }
  }

  target "file" "matched" {
    input = stage.owned
    path  = "out/matched.csv"
  }

  target "file" "review" {
    input = stage.owned.review
    path  = "out/review.csv"
  }
}

test "only a row with exactly one match goes on" {
  job = job.match

  given "source.rows" { rows = "id,balance\nA,1\nB,2\nC,3\n,4\n\" \",5" }
  given "source.owners" { rows = "id,name\nA,first\nB,second\nB,third\n\" \",blank" }

  expect "target.matched" { rows = "id,name\nA,first" }

  expect "target.review" {
    rows = <<-CSV
      balance,reject_reason
      2,ambiguous_reference
      3,missing_reference
      4,blank_key
      5,blank_key
    CSV
  }
}

test "a blank key is explained in words" {
  job = job.match

  given "source.rows" { rows = "id,balance\n,4" }
  given "source.owners" { rows = "id,name\nA,first" }

  expect "target.review" { rows = "balance,reject_detail\n4,a key is null or blank" }
}
