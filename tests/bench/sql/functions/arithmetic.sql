COPY (
  SELECT round(o_totalprice * 0.93 - 1.50, 2) AS "net",
    o_orderkey % 97 + o_custkey // 7 AS "rest",
    abs(o_orderkey - o_custkey) AS "gap",
    greatest(floor(o_totalprice), 1000) AS "most"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/arithmetic.csv' (HEADER);
