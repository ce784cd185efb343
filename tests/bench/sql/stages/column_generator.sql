COPY (
  SELECT o_orderkey, o_custkey, o_totalprice, CASE WHEN row_number() OVER () % 2 = 1 THEN 'north' ELSE 'south' END AS desk FROM read_orders('data/orders.csv')
) TO 'duckdb/column_generator.csv' (HEADER);
