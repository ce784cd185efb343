COPY (
  SELECT account, count(*) AS events, sum(amount) AS total, max(moment) AS latest, min(city) AS city FROM events GROUP BY account
) TO 'duckdb/untidy_totals.csv' (HEADER);
