COPY (
  SELECT right(o_clerk, 9)::INTEGER AS "clerk",
    o_totalprice::DOUBLE AS "rough",
    o_totalprice::VARCHAR::DECIMAL(20, 4) AS "wide",
    o_orderdate::VARCHAR::DATE AS "again"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/conversion.csv' (HEADER);
