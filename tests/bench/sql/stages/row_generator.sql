COPY (
  SELECT range + 1 AS id, DATE '2026-01-01' + (range % 365)::INTEGER AS day FROM range(2000000)
) TO 'duckdb/row_generator.csv' (HEADER);
