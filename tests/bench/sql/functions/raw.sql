COPY (
  SELECT lower(hex(o_clerk)) AS "hex",
    to_base64(encode(o_comment)) AS "packed",
    strlen(o_comment) AS "size"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/raw.csv' (HEADER);
