COPY (
  SELECT o_orderkey, split_part(o_clerk, '#', 1) AS title, split_part(o_clerk, '#', 2)::INTEGER AS number FROM read_orders('data/orders.csv')
) TO 'duckdb/column_import.csv' (HEADER);
