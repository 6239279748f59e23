FROM calls
WHERE suite = coalesce($suite, suite) AND run_id = coalesce($run, run_id)
ORDER BY started_at, call_id
