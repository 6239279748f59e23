-- How many readable replies of the given runs failed each check.
SELECT run_id, entry.key, count(*)
FROM (
    SELECT run_id, unnest(map_entries(checks)) AS entry
    FROM stored.scores
    WHERE run_id IN $run_ids AND NOT passed AND outcome = 'ok'
)
WHERE entry.value = 'fail'
GROUP BY ALL
ORDER BY 3 DESC, 2
