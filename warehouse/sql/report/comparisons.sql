-- Pairs of current runs: those of models before those that hold a baseline, and the leader's first.
SELECT comparisons.*, a.label AS label_a, b.label AS label_b, count(*) OVER (PARTITION BY comparisons.suite) AS total
FROM comparisons
JOIN report_runs AS a ON a.run_id = run_a
JOIN report_runs AS b ON b.run_id = run_b
QUALIFY row_number() OVER (
    PARTITION BY comparisons.suite
    ORDER BY a.rule_written OR b.rule_written, least(a.place, b.place), greatest(a.place, b.place)
) <= $most
ORDER BY a.rule_written OR b.rule_written, least(a.place, b.place), greatest(a.place, b.place)
