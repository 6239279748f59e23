-- The current sets, the built-in suites first.
SELECT * FROM sets WHERE NOT stale ORDER BY suite NOT IN ('dispatch', 'search'), suite
