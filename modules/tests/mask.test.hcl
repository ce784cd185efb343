schema "holder" {
  email = nullable(string)
  card  = nullable(string)
  name  = nullable(string)
}

job "mask" {
  parameter "pepper" { type = string }

  source "file" "rows" {
    path      = "rows.csv"
    schema    = schema.holder
    on_reject = "fail"
  }

  stage "container" "masked" {
    container  = module.std.mask
    input      = source.rows
    parameters = { pseudonymize = ["email"], keep_last_four = ["card"], redact = ["name"], secret = param.pepper }
  }

  target "file" "masked" {
    input = stage.masked
    path  = "out/masked.csv"
  }
}

# The digest is that of RFC 4231's second case.
test "each column is masked in its own way" {
  job        = job.mask
  parameters = { pepper = "Jefe" }

  given "source.rows" { rows = "email,card,name\nwhat do ya want for nothing?,12345678,x\n,1234567," }

  expect "target.masked" {
    rows = <<-CSV
      email,card,name
      5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843,****5678,***
      ,*******,***
    CSV
  }
}

test "a digest needs its key" {
  job        = job.mask
  parameters = { pepper = "" }
  error      = "no_secret"

  given "source.rows" { rows = "email\nx" }
}
