test "regions are merged whatever their case, and a negative sale is reviewed" {
  job = job.totals

  given "source.sales" {
    rows = <<-CSV
      id,region,amount
      1,north,10.00
      2,North ,2.50
      3,south,7.25
      4,south,-1.00
    CSV
  }

  expect "target.totals" {
    rows = <<-CSV
      region,sales,total
      NORTH,2,12.50
      SOUTH,1,7.25
    CSV
  }

  expect "target.review" {
    rows = <<-CSV
      id,reject_reason
      4,negative
    CSV
  }
}

test "an amount that is not a number fails the job" {
  job   = job.totals
  error = "amount"

  given "source.sales" {
    text = <<-CSV
      id,region,amount
      1,north,ten
    CSV
  }
}
