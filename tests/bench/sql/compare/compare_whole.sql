CREATE TABLE a AS FROM read_orders('data/orders.csv');
CREATE TABLE b AS FROM read_orders('data/orders_next.csv');
COPY (
  SELECT (SELECT count(*) FROM (FROM a EXCEPT ALL FROM b)) AS missing, (SELECT count(*) FROM (FROM b EXCEPT ALL FROM a)) AS extra
) TO 'duckdb/compared.json';
