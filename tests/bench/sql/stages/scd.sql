COPY (
  WITH dimension AS (SELECT o_orderkey, o_totalprice, o_orderdate FROM read_orders('data/orders.csv')),
    fresh AS (
      SELECT o_orderkey, n.o_totalprice, DATE '2000-01-01' AS o_orderdate,
        (SELECT max(o_orderkey) FROM dimension) + row_number() OVER (ORDER BY o_orderkey) AS id
      FROM read_orders('data/orders_next.csv') n ANTI JOIN dimension USING (o_orderkey, o_totalprice))
  SELECT d.*, o_orderkey AS id, f.o_orderdate AS until FROM dimension d LEFT JOIN fresh f USING (o_orderkey)
  UNION ALL SELECT *, NULL FROM fresh
) TO 'duckdb/scd.csv' (HEADER);
