COPY (
  SELECT md5(o_clerk) AS "short",
    sha256(o_comment) AS "long"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/hash.csv' (HEADER);
