COPY (
  SELECT account, city, moment::DATE AS day, count(*) AS events, sum(amount) AS total FROM events GROUP BY ALL
) TO 'duckdb/untidy_groups.csv' (HEADER);
