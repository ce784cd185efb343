sequence "nightly" {
  parameter "day" { type = date }
  batch { key = [param.day] }

  step "sql" "tables" {
    connection = connection.warehouse
    run        = <<-SQL
      create table if not exists customers (
        customer_key bigint primary key, code text not null, name text not null, city text not null, valid_from date not null, valid_to date);
      create table if not exists sales (
        day date not null, channel text not null, sale_id bigint not null, customer_key bigint not null references customers,
        amount numeric(9, 2) not null, primary key (channel, sale_id));
    SQL
  }

  step "job" "customers" {
    after      = [step.tables]
    job        = job.load_customers
    parameters = { day = param.day }
  }

  step "job" "sales" {
    after      = [step.customers]
    job        = job.load_sales
    parameters = { day = param.day }
  }
}
