CREATE TABLE third AS FROM lineitem WHERE l_orderkey % 3 = 0;
COPY third TO 'data/third.csv';
COPY third TO 'data/third.csv.gz';
COPY third TO 'data/third.csv.zst';
COPY third TO 'data/third.txt' (FORMAT csv, DELIMITER '~|~');
COPY (SELECT lpad(l_orderkey::VARCHAR, 9, ' ') || lpad(l_partkey::VARCHAR, 7, ' ') || lpad(l_suppkey::VARCHAR, 6, ' ') || lpad(l_linenumber::VARCHAR, 1, ' ') ||
  lpad(l_quantity::VARCHAR, 5, ' ') || lpad(l_extendedprice::VARCHAR, 9, ' ') || lpad(l_discount::VARCHAR, 4, ' ') || lpad(l_tax::VARCHAR, 4, ' ') ||
  rpad(l_returnflag, 1, ' ') || rpad(l_linestatus, 1, ' ') || lpad(l_shipdate::VARCHAR, 10, ' ') || lpad(l_commitdate::VARCHAR, 10, ' ') ||
  lpad(l_receiptdate::VARCHAR, 10, ' ') || rpad(l_shipinstruct, 17, ' ') || rpad(l_shipmode, 7, ' ') || rpad(l_comment, 44, ' ')
  FROM third) TO 'data/third.fwf' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '');
