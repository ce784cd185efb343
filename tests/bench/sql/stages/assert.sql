COPY (
  WITH orders AS (SELECT o_orderkey, o_totalprice FROM read_orders('data/orders.csv'))
  FROM orders WHERE (SELECT count(DISTINCT o_orderkey) = count(*) FROM orders)
) TO 'duckdb/assert.csv' (HEADER);
