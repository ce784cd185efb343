test "only 1994's small lines with a middling discount count" {
  job = job.q06

  given "source.lineitem" {
    rows = <<-CSV
      l_shipdate,l_quantity,l_discount,l_extendedprice
      1994-01-01,23,0.05,100
      1994-12-31,1,0.07,200
      1995-01-01,1,0.06,1000
      1994-06-01,24,0.06,1000
      1994-06-01,1,0.08,1000
    CSV
  }

  expect "target.answer" { rows = "revenue\n19" }
}

test "the share of promotions is by net price" {
  job = job.q14

  given "stage.lines" {
    rows = <<-CSV
      p_type,l_extendedprice,l_discount
      PROMO TIN,200,0.5
      LARGE TIN,300,0
    CSV
  }

  expect "target.answer" { rows = "promo_revenue\n25" }
}
