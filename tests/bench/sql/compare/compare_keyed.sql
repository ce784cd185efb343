COPY (
  SELECT count(*) FILTER (b.o_orderkey IS NULL) AS missing, count(*) FILTER (a.o_orderkey IS NULL) AS extra,
    count(*) FILTER (a.o_custkey <> b.o_custkey OR a.o_orderstatus <> b.o_orderstatus OR a.o_totalprice <> b.o_totalprice
      OR a.o_orderdate <> b.o_orderdate OR a.o_orderpriority <> b.o_orderpriority OR a.o_clerk <> b.o_clerk
      OR a.o_shippriority <> b.o_shippriority OR a.o_comment <> b.o_comment) AS changed
  FROM read_orders('data/orders.csv') a FULL JOIN read_orders('data/orders_next.csv') b ON a.o_orderkey = b.o_orderkey
) TO 'duckdb/compared.json';
