COPY (
  SELECT o_orderkey, md5(o_clerk || '|' || o_comment || '|') AS checksum FROM read_orders('data/orders.csv')
) TO 'duckdb/checksum.csv' (HEADER);
