COPY (
  SELECT o_orderpriority IN ('1-URGENT', '2-HIGH') AND o_totalprice > 1000 AS "urgent",
    coalesce(nullif(o_orderstatus, 'O'), 'open') AS "status",
    CASE WHEN o_orderdate < DATE '1995-01-01' THEN 'old' ELSE 'new' END AS "age"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/comparison.csv' (HEADER);
