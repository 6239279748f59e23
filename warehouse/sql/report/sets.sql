-- A row for each suite, the built-in ones first: its current set, if it has one, and the cases in its logs.
SELECT
    suite,
    any_value(set_hash) FILTER (set_hash <> 'logs') AS set_hash,
    any_value(cases) FILTER (set_hash <> 'logs') AS cases,
    any_value(cases) FILTER (set_hash = 'logs') AS logged_cases,
    bool_or(generated) AS generated,
    string_agg(DISTINCT credit, ' ' ORDER BY credit) AS credit
FROM sets
WHERE NOT stale
GROUP BY suite
ORDER BY suite NOT IN ('dispatch', 'search'), suite
