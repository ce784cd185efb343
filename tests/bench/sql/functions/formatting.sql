COPY (
  SELECT strftime(o_orderdate, '%a %d %b %Y') AS "shown",
    lpad(o_orderkey::VARCHAR, 12, '0') AS "padded",
    year(o_orderdate) * 10000 + month(o_orderdate) * 100 + day(o_orderdate) AS "digits",
    TRY_CAST(left(o_orderpriority, 1 + o_orderkey % 2) AS TINYINT) AS "rank"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/formatting.csv' (HEADER);
