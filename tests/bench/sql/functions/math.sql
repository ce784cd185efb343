COPY (
  SELECT sqrt(o_totalprice) AS "root",
    floor(ln(o_totalprice) * 10)::INTEGER AS "size",
    sin(o_custkey) > 0.5 AS "wave",
    o_totalprice ** 1.5 > 1e7 AS "grown"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/math.csv' (HEADER);
