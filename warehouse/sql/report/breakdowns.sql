-- The current runs' rates for each check and each part of the set.
SELECT *
FROM breakdowns
WHERE run_id IN (SELECT run_id FROM report_runs WHERE current)
ORDER BY dimension, value <> 'valid_reply', value
