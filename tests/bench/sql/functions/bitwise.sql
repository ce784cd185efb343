COPY (
  SELECT xor(o_orderkey << 3, o_custkey & 255) AS "mixed",
    bit_count(o_orderkey) AS "ones",
    bin(o_custkey) AS "digits"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/bitwise.csv' (HEADER);
