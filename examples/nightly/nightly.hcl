sequence "nightly" {
  parameter "day" { type = date }

  # Applying a day again changes nothing. If it was cut short, it goes on from where it was.
  batch { key = [param.day] }

  step "wait_for_file" "arrived" {
    path    = "${param.paths.landing}/events_${param.day}.csv"
    timeout = "10s"
  }

  step "job" "customers" {
    job = job.refresh_customers
  }

  step "job" "load" {
    after      = [step.arrived, step.customers]
    job        = job.load_customers
    parameters = { day = param.day }
    retries    = 3
  }

  step "sql" "count" {
    after      = [step.load]
    connection = connection.warehouse
    query      = "select count(*) from customer_facts"
  }

  step "command" "announce" {
    after = [step.count]
    run   = ["./announce.sh", "${param.day}: loaded ${step.load.rows["target.facts"]}, for review ${step.load.rejected}, in the warehouse ${step.count.output}"]
  }

  on_error {
    step "command" "alert" {
      run = ["./announce.sh", "${param.day}: ${failure.step} failed: ${failure.message}"]
    }
  }
}
