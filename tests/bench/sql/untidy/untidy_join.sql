COPY (
  SELECT id, account, amount, holder, opened FROM events LEFT JOIN accounts USING (account)
) TO 'duckdb/untidy_join.csv' (HEADER);
