COPY (
  SELECT json_object('o_orderkey', o_orderkey, 'o_orderdate', o_orderdate, 'o_comment', o_comment) AS payload FROM read_orders('data/orders.csv')
) TO 'duckdb/column_export.csv' (HEADER);
