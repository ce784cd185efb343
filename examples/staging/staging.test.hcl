test "each shop's latest sale takes the rate of its day" {
  job = job.convert

  given "source.sales" { rows = "shop,day,currency,amount\nLeeds,2026-03-30,GBP,1\nLeeds,2026-03-31,GBP,10\nYork,2026-03-30,GBP,10" }
  given "source.rates" { rows = "currency,since,rate\nGBP,2026-01-01,1.15\nGBP,2026-03-31,1.2" }

  expect "target.latest" { rows = "shop,euros\nLeeds,12\nYork,11.5" }
}

test "the sales are stored by shop, the latest first" {
  job = job.extract

  given "source.sales" { file = "data/sales.csv" }

  expect "target.sales" {
    rows    = "sale\n5\n3\n1\n4\n2"
    ordered = true
  }
}
