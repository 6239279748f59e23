-- Calls that no rate counts: the current runs' errors by kind, and every stale call.
SELECT
    calls.suite, calls.model, rule_written, calls.stale,
    if(calls.stale, NULL, outcome) AS error_kind,
    count(*) AS calls,
    left(arg_max(error, calls.started_at), 300) AS last_error
FROM calls
JOIN report_runs USING (run_id)
WHERE calls.stale OR (current AND NOT answered)
GROUP BY calls.suite, calls.model, rule_written, calls.stale, error_kind
ORDER BY calls.stale, calls.model, error_kind
