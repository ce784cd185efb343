-- Writes inputs that are unlike TPC-H: text keys, skew, nulls, text that is not ASCII, quotes and line breaks inside fields,
-- CRLF, timestamps and 38-digit decimals. Every value is a hash of the row's number, so the files are the same each time.
CREATE MACRO scaled(n) AS (n * 1 /* sf */)::BIGINT;
CREATE MACRO pick(n, salt, choices) AS (hash(n, salt) % choices)::BIGINT;
CREATE MACRO account_of(n) AS ['acct-', 'kōza-', 'счёт-'][1 + n % 3] || md5(n::VARCHAR)[:8 + n % 9];
CREATE MACRO word(n, salt) AS ['Zürich', 'São Paulo', '東京', 'Łódź', 'New York', 'Αθήνα', 'Montréal', 'Leeds', '  Cork ', 'Київ', 'Saint John''s'][1 + pick(n, salt, 11)];
CREATE TABLE events AS SELECT
  md5(n::VARCHAR)[:20] AS id,
  -- One account has three rows in ten, and the others follow a power law.
  CASE WHEN pick(n, 1, 20) > 0 THEN account_of(CASE WHEN pick(n, 2, 10) < 3 THEN 0 ELSE (pow(pick(n, 3, 1000000) / 1e6, 3) * scaled(400000))::BIGINT END) END AS account,
  make_timestamp(1700000000000000 + pick(n, 4, 31536000000) * 1000) AS moment,
  CASE WHEN pick(n, 5, 4) > 0 THEN (CASE WHEN pick(n, 6, 10) = 0 THEN pick(n, 7, 1000000000000000)::VARCHAR ELSE ['', '', '-'][1 + n % 3] END
    || (1 + pick(n, 8, 99999999)) || '.' || pick(n, 9, 1000000))::DECIMAL(38, 6) END AS amount,
  CASE WHEN pick(n, 10, 2) = 0 THEN pick(n, 11, 100000) / 9973 END AS rate,
  CASE WHEN pick(n, 12, 10) > 2 THEN word(n, 13) END AS city,
  CASE WHEN pick(n, 14, 2) = 0 THEN 'paid in ' || word(n, 15) || [', see "', chr(10) || 'ref "', ' 😀 "'][1 + pick(n, 16, 3)] || pick(n, 17, 1000000) || '"' END AS note
FROM range(scaled(3000000)) t(n);
COPY events TO 'data/.untidy/events.csv' (HEADER, NEW_LINE '\r\n');
COPY (
  SELECT account_of(n) AS account, word(n, 18) || ', ' || n AS holder, CASE WHEN n % 3 > 0 THEN make_timestamp(1500000000000000 + n * 60000000) END AS opened
  FROM range(scaled(400000)) t(n) WHERE n % 50 <> 49
) TO 'data/.untidy/accounts.csv' (HEADER, NEW_LINE '\r\n');
COPY (SELECT *, rowid // 200 AS part FROM events WHERE rowid < scaled(1000000)) TO 'data/.untidy/small' (HEADER, PARTITION_BY part, OVERWRITE);
COPY (SELECT WIDE_VALUES FROM range(scaled(100000)) t(n)) TO 'data/.untidy/wide.csv' (HEADER);

-- The same rows twice, the second time with every other price spoilt.
CREATE TABLE priced AS SELECT n AS id, DATE '2020-01-01' + pick(n, 1, 2000)::INTEGER AS day, (pick(n, 2, 10000000) / 100)::DECIMAL(15, 2) AS price, 'order ' || md5(n::VARCHAR) AS note
FROM range(scaled(4000000)) t(n);
COPY priced TO 'data/priced.csv' (HEADER);
COPY (SELECT * REPLACE (CASE WHEN id % 2 = 0 THEN price::VARCHAR ELSE 'n/a' END AS price) FROM priced) TO 'data/spoilt.csv' (HEADER);
