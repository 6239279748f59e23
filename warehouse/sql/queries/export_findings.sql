FROM findings
WHERE suite = coalesce($suite, suite) AND run_id = coalesce($run, run_id)
ORDER BY run_id, case_id, repeat, field, span_start
