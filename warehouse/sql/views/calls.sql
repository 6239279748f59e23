-- The audit log: a row for each attempt, failures included. Rows are never changed or removed.
-- stale: True when it did not carry today's request for its case, so that no current run grades it.
WITH prompts_today AS (
    SELECT suite, case_id, prompt_hash AS prompt_today
    FROM stored.set_cases
    JOIN stored.current_sets USING (suite, set_hash)
), requests_today AS (
    SELECT DISTINCT series_id, case_id, request_hash AS request_today
    FROM stored.runs
    JOIN stored.current_sets USING (suite, set_hash)
    JOIN stored.run_requests USING (run_id)
)
SELECT
    calls.*, request,
    calls.set_hash <> 'logs' AND purpose IS DISTINCT FROM 'reading'
        AND (prompt_hash IS DISTINCT FROM prompt_today OR request_hash <> coalesce(request_today, request_hash)) AS stale
FROM stored.calls
LEFT JOIN stored.requests USING (request_hash)
LEFT JOIN prompts_today USING (suite, case_id)
LEFT JOIN requests_today USING (series_id, case_id)
