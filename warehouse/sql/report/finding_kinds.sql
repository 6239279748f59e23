-- What went wrong in the current runs, the commonest first.
SELECT *
FROM finding_kinds
WHERE run_id IN (SELECT run_id FROM report_runs WHERE current)
ORDER BY sum(replies) OVER (PARTITION BY suite, check_name, kind) DESC, check_name, kind
