COPY (
  FROM events QUALIFY row_number() OVER (PARTITION BY account ORDER BY moment DESC, id) = 1
) TO 'duckdb/untidy_latest.csv' (HEADER);
