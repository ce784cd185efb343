COPY (
  SELECT o_orderkey, o_custkey, o_totalprice FROM read_orders('data/orders.csv') WHERE o_totalprice > 100000 AND o_custkey % 3 > 0
) TO 'duckdb/filter.csv' (HEADER);
