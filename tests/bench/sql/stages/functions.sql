COPY (
  SELECT split_part(o_comment, ' ', 2) AS word, lpad(o_orderkey::VARCHAR, 12, '0') AS padded, regexp_matches(o_comment, 'special.*requests') AS special,
    strftime(o_orderdate + INTERVAL 1 MONTH, '%d/%m/%Y') AS shown, round(o_totalprice * 0.25, 2) AS third
  FROM read_orders('data/orders.csv')
) TO 'duckdb/functions.csv' (HEADER);
