-- A row for each template and planted fault.
SELECT
    suite, kind, name, replace(aimed, ',', ' or ') AS aimed_at,
    count(*) AS tried, count(*) FILTER (ok) AS succeeded
FROM self_test
GROUP BY suite, kind, name, aimed
ORDER BY kind DESC, aimed <> 'valid_reply', aimed, name
