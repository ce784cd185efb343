COPY (
  SELECT o_orderkey, o_custkey, o_totalprice FROM read_orders('data/orders.csv') UNION ALL SELECT o_orderkey, o_custkey, o_totalprice FROM read_orders('data/orders_next.csv')
) TO 'duckdb/funnel.csv' (HEADER);
