COPY (
  SELECT o_orderkey, o_custkey, o_totalprice FROM read_orders('data/orders.csv') ORDER BY o_totalprice DESC, o_orderkey DESC LIMIT 1000
) TO 'duckdb/tail.csv' (HEADER);
