-- Attempts of the given runs that could not be graded, by outcome.
SELECT run_id, outcome, count(*)
FROM stored.calls
WHERE run_id IN $run_ids AND NOT answered
GROUP BY ALL
ORDER BY ALL
