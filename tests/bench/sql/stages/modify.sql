COPY (
  SELECT o_orderkey AS id, o_totalprice::DECIMAL(20, 4) AS o_totalprice, nullif(o_orderstatus, 'O') AS o_orderstatus FROM read_orders('data/orders.csv')
) TO 'duckdb/modify.csv' (HEADER);
