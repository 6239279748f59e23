-- Passes and graded replies for each case of the given runs, in the set's order.
SELECT run_id, case_id, edge, count_if(passed), count(*)
FROM scores
JOIN set_cases USING (suite, set_hash, case_id)
WHERE run_id IN (SELECT unnest(?))
GROUP BY run_id, case_id, edge, position
ORDER BY position
