COPY (FROM lineitem WHERE l_orderkey % 3 = 0) TO 'data/lineitem.jsonl';
-- Each row lacks some of its keys, so that it is seldom laid out like the one before.
COPY (SELECT json_merge_patch('{}', to_json({
    id: o_orderkey,
    customer: {id: o_custkey, clerk: if(hash(o_orderkey, 1) % 2 = 0, o_clerk, NULL)},
    priority: if(hash(o_orderkey, 2) % 2 = 0, o_orderpriority, NULL),
    total: o_totalprice,
    tags: [o_orderstatus, o_orderpriority],
    day: o_orderdate,
    note: if(hash(o_orderkey, 3) % 4 = 0, '"' || o_comment || '" é', o_comment)}))
  FROM read_orders('data/orders.csv')) TO 'data/events.jsonl' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '');
COPY lineitem TO 'data/by_duckdb.parquet';
