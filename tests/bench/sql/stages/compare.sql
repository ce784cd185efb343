COPY (
  SELECT row_number() OVER () AS position, CASE WHEN a.o_custkey IS NULL THEN -2 WHEN b.o_custkey IS NULL THEN 2 ELSE sign(a.o_custkey - b.o_custkey) END AS result,
    a.o_custkey AS first_o_custkey, b.o_custkey AS second_o_custkey
  FROM (SELECT o_custkey FROM read_orders('data/orders.csv')) a POSITIONAL JOIN (SELECT o_custkey FROM read_orders('data/orders_next.csv')) b
) TO 'duckdb/compare.csv' (HEADER);
