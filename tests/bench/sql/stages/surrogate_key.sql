COPY (
  SELECT l_orderkey, l_linenumber, row_number() OVER () AS id FROM lineitem
) TO 'duckdb/surrogate_key.csv' (HEADER);
