COPY (SELECT l_orderkey, l_extendedprice, l_shipdate, l_shipmode FROM read_lineitem('data/third.csv.zst')
  WHERE l_partkey < 20) TO 'duckdb/read_zstd.csv';
