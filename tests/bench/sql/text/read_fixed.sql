COPY (SELECT l_orderkey, l_extendedprice, l_shipdate, l_shipmode FROM (SELECT line[1:9]::BIGINT AS l_orderkey, line[10:16]::BIGINT AS l_partkey, line[29:37]::DECIMAL(15,2) AS l_extendedprice,
  line[48:57]::DATE AS l_shipdate, rtrim(line[95:101]) AS l_shipmode
  FROM read_csv('data/third.fwf', header = false, auto_detect = false, delim = '\t', quote = '', columns = {line: 'VARCHAR'}))
  WHERE l_partkey < 20) TO 'duckdb/read_fixed.csv';
