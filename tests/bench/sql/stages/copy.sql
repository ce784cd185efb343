COPY (
  SELECT * EXCLUDE (o_clerk) FROM read_orders('data/orders.csv')
) TO 'duckdb/copy.csv' (HEADER);
