COPY (
  SELECT l_suppkey, l_extendedprice, sum(l_extendedprice) OVER (PARTITION BY l_suppkey) AS total FROM lineitem
) TO 'duckdb/group_totals.csv' (HEADER);
