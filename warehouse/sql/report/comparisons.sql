-- Pairs of current runs, with pairs of models before those that hold a baseline.
SELECT comparisons.*, a.label AS label_a, b.label AS label_b
FROM comparisons
JOIN report_runs AS a ON a.run_id = run_a
JOIN report_runs AS b ON b.run_id = run_b
ORDER BY a.rule_written OR b.rule_written, a.place, b.place
