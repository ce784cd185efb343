COPY (
  SELECT l_suppkey, count(DISTINCT l_partkey) AS parts, round(stddev_samp(l_quantity))::BIGINT AS spread, max(l_quantity) - min(l_quantity) AS width
  FROM lineitem GROUP BY ALL
) TO 'duckdb/statistics.csv' (HEADER);
