COPY (
  SELECT o_orderkey, o_comment FROM read_orders('data/orders.csv') ORDER BY lower(o_comment)
) TO 'duckdb/text_sort.csv' (HEADER);
