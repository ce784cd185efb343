COPY (
  SELECT l_suppkey, l_orderkey, l_linenumber, l_extendedprice,
    max(l_extendedprice) OVER (PARTITION BY l_suppkey ORDER BY l_orderkey, l_linenumber ROWS UNBOUNDED PRECEDING) AS peak
  FROM lineitem
) TO 'duckdb/running_max.csv' (HEADER);
