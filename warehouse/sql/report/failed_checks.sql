-- Blocking checks that stopped the last run.
SELECT asset, check_name, left(split_part(problems, chr(10), 1), 300) AS problem
FROM checks
WHERE NOT passed
ORDER BY asset, check_name
