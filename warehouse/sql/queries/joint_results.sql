-- For each pair of the given runs, how many shared cases had each pair of results.
SELECT a.run_id, b.run_id, a.passed, a.asked, b.passed, b.asked, count(*)
FROM case_results AS a
JOIN case_results AS b ON a.key = b.key AND a.run_id < b.run_id
WHERE a.run_id IN $run_ids AND b.run_id IN $run_ids
GROUP BY ALL
