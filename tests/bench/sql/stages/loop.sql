COPY (
  SELECT o_orderkey, o_totalprice, o_totalprice * i AS part
  FROM (SELECT o_orderkey, o_totalprice, unnest(range(1, o_orderkey % 8 + 1)) AS i FROM read_orders('data/orders.csv'))
) TO 'duckdb/loop.csv' (HEADER);
