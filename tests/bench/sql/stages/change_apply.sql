COPY (
  WITH before AS (SELECT o_orderkey, o_totalprice FROM read_orders('data/orders.csv')),
    delta AS (
      SELECT o_orderkey, n.o_totalprice FROM before b FULL JOIN read_orders('data/orders_next.csv') n USING (o_orderkey)
      WHERE b.o_totalprice IS DISTINCT FROM n.o_totalprice)
  FROM (FROM before ANTI JOIN delta USING (o_orderkey) UNION ALL FROM delta WHERE o_totalprice IS NOT NULL) ORDER BY o_orderkey
) TO 'duckdb/change_apply.csv' (HEADER);
