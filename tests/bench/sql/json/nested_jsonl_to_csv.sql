COPY (SELECT id, customer.id AS customer, customer.clerk, priority, total, day, note FROM read_ndjson('data/events.jsonl', columns = {
  id: 'BIGINT', customer: 'STRUCT(id BIGINT, clerk VARCHAR)', priority: 'VARCHAR', total: 'DECIMAL(15,2)', day: 'DATE', note: 'VARCHAR'
})) TO 'duckdb/nested_jsonl_to_csv.csv';
