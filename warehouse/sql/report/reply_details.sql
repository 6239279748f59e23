-- All that a page shows of each shown reply.
WITH faults AS (
    SELECT
        run_id, call_id,
        list({
            'check': check_name, kind: kind, field: field, start: span_start, 'end': span_end,
            claimed: claimed, truth: truth, path: path
        } ORDER BY span_start, check_name) AS findings
    FROM findings
    SEMI JOIN shown USING (run_id, call_id)
    GROUP BY ALL
), verdicts AS MATERIALIZED (
    SELECT
        place, run_id, call_id, scores.repeat, scores.passed, outcome, scores.checks, claims, answered_by, latency_ms,
        reader, logged
    FROM scores
    JOIN shown USING (run_id, call_id)
), texts AS (
    SELECT call_id, raw_reply, input_tokens, output_tokens FROM stored.calls SEMI JOIN shown USING (call_id)
)
SELECT
    place, run_id AS run, repeat, call_id AS call, passed, outcome, checks, coalesce(reader, 'rules') AS reader,
    coalesce(claims, '{}') AS claims, coalesce(findings, []) AS findings, coalesce(raw_reply, '') AS raw,
    answered_by AS answeredBy, round(latency_ms) AS latencyMs, [input_tokens, output_tokens] AS tokens, logged
FROM verdicts
JOIN texts USING (call_id)
LEFT JOIN faults USING (run_id, call_id)
ORDER BY place
