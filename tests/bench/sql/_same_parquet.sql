-- Fails unless the two files have the same columns, and the same rows in the same order.
SELECT error('parquet: Partita''s columns are not DuckDB''s')
WHERE (SELECT list((column_name, column_type)) FROM (DESCRIBE FROM 'partita/parquet.parquet'))
   <> (SELECT list((column_name, column_type)) FROM (DESCRIBE FROM 'duckdb/parquet.parquet'));

SELECT error('parquet: ' || differing || ' of Partita''s rows are not DuckDB''s')
FROM (
    SELECT count(*) AS total, count(*) FILTER (ours IS DISTINCT FROM theirs) AS differing
    FROM 'partita/parquet.parquet' AS ours POSITIONAL JOIN 'duckdb/parquet.parquet' AS theirs
)
WHERE differing > 0 OR total = 0;
