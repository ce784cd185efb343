COPY (FROM 'data/by_duckdb.parquet') TO 'duckdb/parquet_to_csv.csv';
