COPY (
  SELECT upper(trim(o_comment)) AS "loud",
    substring(o_comment, 5, 9) || right(o_clerk, 4) AS "part",
    replace(o_clerk, '#', ' no. ') AS "swapped",
    strpos(o_comment, 'the') + length(o_comment) AS "place"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/string.csv' (HEADER);
