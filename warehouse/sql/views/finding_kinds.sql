-- How often each kind of fault was found in each run.
-- findings: Faults of this kind.
-- replies: Replies with at least one.
SELECT run_id, suite, model, check_name, kind, count(*) AS findings, count(DISTINCT call_id) AS replies
FROM stored.findings
GROUP BY ALL
