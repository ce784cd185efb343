test "a sale takes the customer as they were on its day" {
  job        = job.load_sales
  parameters = { day = "2026-03-30" }

  given "source.web" { rows = "id,customer_code,total\n1,c001,10.00\n1,c001,12.00\n2,C999,5.00" }

  given "source.customers" {
    rows = <<-CSV
      customer_key,code,name,city,valid_from,valid_to
      1,C001,Sonne,Köln,2026-03-01,2026-03-31
      2,C001,Sonne,Aachen,2026-03-31,
    CSV
  }

  expect "target.sales" { rows = "sale_id,customer_key,amount\n1,1,12.00" }
  expect "target.refused" { rows = "sale_id,reject_reason\n2,missing_reference" }
}
