COPY (
  SELECT max(o_orderkey) AS o_orderkey, o_custkey, arg_max(o_totalprice, o_orderkey) AS o_totalprice FROM read_orders('data/orders.csv') GROUP BY o_custkey
) TO 'duckdb/container.csv' (HEADER);
