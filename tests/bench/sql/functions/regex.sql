COPY (
  SELECT regexp_matches(o_comment, '(special|pending) [a-z]+s') AS "special",
    regexp_extract(o_clerk, '#0*([0-9]+)', 1) AS "clerk",
    regexp_replace(o_comment, '[^a-z ]+', '', 'g') AS "plain"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/regex.csv' (HEADER);
