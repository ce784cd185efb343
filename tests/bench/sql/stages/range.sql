-- DuckDB takes a CSV file to be small, and would otherwise try every pair.
SET nested_loop_join_threshold = 0;
SET merge_join_threshold = 0;
COPY (
  SELECT l_orderkey, l_partkey, p_brand
  FROM lineitem JOIN (FROM part WHERE p_partkey % 10 = 1) ON l_partkey >= p_partkey AND l_partkey < p_partkey + 8
) TO 'duckdb/range.csv' (HEADER);
