-- Failed replies of the given runs by outcome. A reply whose outcome is ok was read, and failed a check.
SELECT run_id, outcome, count(*)
FROM stored.scores
WHERE run_id IN $run_ids AND NOT passed
GROUP BY ALL
ORDER BY 3 DESC, 2
