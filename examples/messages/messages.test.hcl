test "each payment goes on" {
  job = job.forward

  given "source.payments" { rows = "message_id,account,amount\n41,GB000001,12.50" }

  expect "target.payments" { rows = "message_id,account,amount\n41,GB000001,12.50" }
}

test "only a final status is answered" {
  job = job.confirm

  given "source.confirmations" { text = "message_id,status,/settlement/date\n41,pending,\n41,settled,2026-03-31\n" }

  expect "target.replies" { rows = "status,settled\nsettled,2026-03-31" }
}
