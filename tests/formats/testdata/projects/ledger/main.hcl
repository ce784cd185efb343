schema "name" { name = string }

job "load" {
  parameter "day" { type = date }
  batch { key = [param.day] }

  source "file" "names" {
    path      = "${param.day}.csv"
    schema    = schema.name
    save      = true
    on_reject = "fail"
  }

  stage "surrogate_key" "keyed" {
    input  = source.names
    column = "key"
    state  = "names"
  }

  target "file" "keyed" {
    input  = stage.keyed
    path   = "keyed-${param.day}.out"
    format = "delimited"
  }
}

sequence "nightly" {
  step "command" "first" { run = ["sh", "-c", "echo ran >> first.out; echo 41"] }

  step "command" "second" {
    after = [step.first]
    run   = ["sh", "-c", "test -e mended && echo $0 > second.out", step.first.output]
  }
}
