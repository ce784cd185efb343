test "a customer with no single match is reviewed, and the latest event is loaded" {
  job        = job.load_customers
  parameters = { day = "2026-03-31" }

  given "source.events" {
    rows = <<-CSV
      row_id,customer,amount,updated_at
      R1,c01,10.00,2026-03-31 09:00:00
      R2,C01,20.00,2026-03-31 10:00:00
      R3,C02,30.00,2026-03-31 10:00:00
      R4,C03,40.00,2026-03-31 10:00:00
    CSV
  }

  given "source.customers" { file = "data/customers.csv" }

  expect "target.facts" {
    rows = <<-CSV
      warehouse_id,amount
      W101,20
    CSV
  }

  expect "stage.matched.rejects" {
    rows = <<-CSV
      row_id,reject_reason
      R3,ambiguous_reference
      R4,missing_reference
    CSV
  }
}

test "a good night is announced" {
  sequence   = sequence.nightly
  parameters = { day = "2026-03-31" }

  stub "load" { rejected = 3 }
  stub "count" { output = "17" }

  expect "announce" { detail = "for review 3, in the warehouse 17" }
  expect "on_error/alert" { count = 0 }
}

test "a failed load raises the alert, and announces nothing" {
  sequence   = sequence.nightly
  parameters = { day = "2026-03-31" }
  error      = "the disk is full"

  stub "load" {
    status  = "failed"
    message = "the disk is full"
  }

  expect "announce" { status = "skipped" }
  expect "on_error/alert" { detail = "load failed: the disk is full" }
}
