COPY (
  SELECT * REPLACE (round(coalesce(amount, 0), 2) AS amount, upper(trim(coalesce(city, 'unknown'))) AS city, replace(note, chr(10), ' ') AS note), moment::DATE AS day
  FROM events WHERE account IS NOT NULL
) TO 'duckdb/untidy_clean.csv' (HEADER);
