COPY (
  FROM events ORDER BY city NULLS FIRST, account NULLS FIRST, moment DESC, id
) TO 'duckdb/untidy_sort.csv' (HEADER);
