COPY (
  SELECT o_orderkey, b.o_custkey AS before_o_custkey, a.o_custkey AS after_o_custkey, b.o_totalprice AS before_o_totalprice, a.o_totalprice AS after_o_totalprice,
    CASE WHEN b.o_orderkey IS NULL THEN 1 WHEN a.o_orderkey IS NULL THEN 2 WHEN a.o_custkey <> b.o_custkey OR a.o_totalprice <> b.o_totalprice THEN 3 ELSE 0 END AS change_code
  FROM read_orders('data/orders.csv') b FULL JOIN read_orders('data/orders_next.csv') a USING (o_orderkey)
) TO 'duckdb/difference.csv' (HEADER);
