-- Each reviewed reply of each shown run.
SELECT
    run_id, scores.suite, label, case_id, repeat, call_id, scores.passed, reviewer_passed, quality,
    coalesce(logged.id, case_id) AS name
FROM scores
JOIN reviewed_replies USING (call_id)
JOIN report_runs USING (run_id)
LEFT JOIN (SELECT call_id, id FROM stored.logged_replies) AS logged USING (call_id)
WHERE paged
ORDER BY place, case_id, repeat
