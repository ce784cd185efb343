COPY (
  SELECT last_day(o_orderdate + 30) AS "due",
    year(o_orderdate) * 100 + week(o_orderdate) AS "period",
    o_orderdate::TIMESTAMP + to_seconds(o_custkey) AS "moment",
    DATE '2000-01-01' - o_orderdate AS "age"
  FROM read_orders('data/orders.csv')
) TO 'duckdb/date.csv' (HEADER);
