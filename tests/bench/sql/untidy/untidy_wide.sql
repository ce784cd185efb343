COPY (
  FROM wide WHERE c0 % 10 > 0
) TO 'duckdb/untidy_wide.csv' (HEADER);
