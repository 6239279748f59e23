-- All that a page shows of each reply to the wanted cases.
WITH faults AS (
    SELECT
        run_id, call_id,
        list({
            'check': check_name, kind: kind, field: field, start: span_start, 'end': span_end,
            claimed: claimed, truth: truth
        } ORDER BY span_start, check_name) AS findings
    FROM findings
    SEMI JOIN wanted USING (suite, case_id)
    WHERE run_id IN (SELECT run_id FROM report_runs WHERE paged)
    GROUP BY ALL
), shown AS MATERIALIZED (
    SELECT place, run_id, repeat, call_id, passed, outcome, checks, claims, answered_by, latency_ms
    FROM scores
    JOIN wanted USING (suite, case_id)
    WHERE run_id IN (SELECT run_id FROM report_runs WHERE paged)
), texts AS (
    SELECT call_id, raw_reply, input_tokens, output_tokens FROM calls SEMI JOIN shown USING (call_id)
)
SELECT
    place, run_id AS run, repeat, call_id AS call, passed, outcome, checks,
    coalesce(claims, '{}') AS claims, coalesce(findings, []) AS findings, coalesce(raw_reply, '') AS raw,
    answered_by AS answeredBy, round(latency_ms) AS latencyMs, [input_tokens, output_tokens] AS tokens,
    coalesce(history, []) AS reviews
FROM shown
JOIN texts USING (call_id)
LEFT JOIN faults USING (run_id, call_id)
LEFT JOIN standing_reviews USING (call_id)
ORDER BY place
