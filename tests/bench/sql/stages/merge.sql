COPY (
  SELECT o_orderkey, o.o_custkey, n.o_totalprice FROM read_orders('data/orders.csv') o LEFT JOIN read_orders('data/orders_next.csv') n USING (o_orderkey) ORDER BY o_orderkey
) TO 'duckdb/merge.csv' (HEADER);
