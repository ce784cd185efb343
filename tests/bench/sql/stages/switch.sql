COPY (
  SELECT o_orderkey, o_custkey, o_totalprice, o_orderstatus FROM read_orders('data/orders.csv') WHERE o_orderstatus = 'O'
) TO 'duckdb/switch.csv' (HEADER);
