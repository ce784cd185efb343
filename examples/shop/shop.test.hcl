test "an order has its customer's code" {
  job = job.post_orders

  given "source.orders" { text = "{\"id\": 1, \"amount\": 12.5, \"customer\": {\"code\": \"C1\"}}" }

  expect "source.orders" { rows = "id,amount,customer\n1,12.50,C1" }
}

test "only large orders are posted" {
  job = job.post_orders

  given "stage.located" { rows = "id,amount,country\n1,99.99,NO\n2,100,SE" }

  expect "target.posted" { rows = "id,country\n2,SE" }
}
