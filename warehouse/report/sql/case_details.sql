-- All that the pages of the wanted cases show, as a JSON object for each case.
WITH shown AS (
    SELECT scores.*
    FROM scores
    SEMI JOIN wanted USING (suite, case_id)
    WHERE run_id IN (SELECT run_id FROM report_runs WHERE paged)
), faults AS (
    SELECT
        run_id, call_id,
        list({
            'check': check_name, kind: kind, field: field, start: span_start, 'end': span_end,
            claimed: claimed, truth: truth
        } ORDER BY span_start, check_name) AS findings
    FROM findings
    SEMI JOIN shown USING (run_id, call_id)
    GROUP BY ALL
), replies AS (
    SELECT
        shown.suite, shown.case_id,
        string_agg(to_json({
            run: shown.run_id, repeat: shown.repeat, call: call_id, passed: passed, outcome: shown.outcome,
            checks: checks, claims: coalesce(claims, '{}'), findings: coalesce(findings, []),
            raw: coalesce(raw_reply, ''), answeredBy: shown.answered_by, latencyMs: round(shown.latency_ms),
            tokens: [input_tokens, output_tokens], reviews: coalesce(history, [])
        }), ',') AS replies
    FROM shown
    JOIN calls USING (call_id)
    LEFT JOIN faults ON faults.run_id = shown.run_id AND faults.call_id = shown.call_id
    LEFT JOIN standing_reviews ON standing_reviews.call_id = shown.call_id
    GROUP BY ALL
), days AS (
    SELECT
        'dispatch' AS suite, case_id,
        to_json({
            prices: list(round(price, 2) ORDER BY "interval"), stored: list(round(stored_mwh, 1) ORDER BY "interval")
        }) AS plot
    FROM case_schedules
    WHERE case_id IN (SELECT case_id FROM wanted WHERE suite = 'dispatch')
    GROUP BY case_id
), searches AS (
    SELECT
        'search' AS suite, case_id,
        to_json({steps: list(
            json_array(action, depth, axis, x, y, printf('%.4g', distance), printf('%.4g', bound)) ORDER BY step
        )}) AS plot
    FROM trace_steps
    WHERE case_id IN (SELECT case_id FROM wanted WHERE suite = 'search')
        AND step <= (
            SELECT least($most_steps, greatest($least_steps, $steps_in_all // greatest(count(*), 1)))
            FROM wanted WHERE suite = 'search'
        )
    GROUP BY case_id
)
SELECT
    place,
    to_json({
        suite: suite, id: case_id, snapshot: snapshot, prompt: nullif(user_prompt, snapshot), plot: plot,
        replies: ('[' || replies || ']')::JSON
    })
FROM wanted
JOIN prompts USING (suite, case_id)
JOIN replies USING (suite, case_id)
LEFT JOIN (FROM days UNION ALL FROM searches) USING (suite, case_id)
ORDER BY place
