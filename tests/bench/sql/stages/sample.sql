COPY (
  SELECT o_orderkey, o_custkey, o_totalprice FROM read_orders('data/orders.csv') QUALIFY row_number() OVER () % 3 = 0
) TO 'duckdb/sample.csv' (HEADER);
