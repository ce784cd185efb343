COPY (
  UNPIVOT (SELECT o_orderkey, o_orderstatus, o_orderpriority, o_clerk FROM read_orders('data/orders.csv'))
  ON o_orderstatus, o_orderpriority, o_clerk INTO NAME field VALUE text
) TO 'duckdb/unpivot.csv' (HEADER);
