COPY (
  FROM read_events('data/.untidy/small/*/*.csv') WHERE amount > 0
) TO 'duckdb/untidy_files.csv' (HEADER);
