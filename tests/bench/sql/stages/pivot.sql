COPY (
  SELECT l_orderkey,
    max(l_quantity) FILTER (l_linenumber = 1) AS l_quantity_1,
    max(l_quantity) FILTER (l_linenumber = 2) AS l_quantity_2,
    max(l_quantity) FILTER (l_linenumber = 3) AS l_quantity_3,
    max(l_quantity) FILTER (l_linenumber = 4) AS l_quantity_4,
    max(l_quantity) FILTER (l_linenumber = 5) AS l_quantity_5,
    max(l_quantity) FILTER (l_linenumber = 6) AS l_quantity_6,
    max(l_quantity) FILTER (l_linenumber = 7) AS l_quantity_7
  FROM lineitem GROUP BY ALL
) TO 'duckdb/pivot.csv' (HEADER);
