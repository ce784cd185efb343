COPY (SELECT l_orderkey, l_extendedprice, l_shipdate, l_shipmode FROM read_lineitem('data/third.txt', separator := '~|~')
  WHERE l_partkey < 20) TO 'duckdb/read_long_delimiter.csv';
