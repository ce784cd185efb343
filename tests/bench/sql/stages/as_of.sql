-- DuckDB takes a CSV file to be small, and would otherwise try every pair.
SET asof_loop_join_threshold = 0;
COPY (
  SELECT l_orderkey, l_partkey, p_brand FROM lineitem ASOF JOIN part ON l_partkey >= p_partkey
) TO 'duckdb/as_of.csv' (HEADER);
