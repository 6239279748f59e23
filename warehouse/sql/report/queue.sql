-- A run's replies in the order of its random queue: all that it has had, and the next few of each verdict.
WITH read AS (
    SELECT call_id, list(DISTINCT reviewer) AS readers FROM stored.reviews WHERE source = 'queue' GROUP BY call_id
)
SELECT call_id, case_id, repeat, passed, coalesce(readers, []) AS readers, count(*) OVER () AS total
FROM scores
LEFT JOIN read USING (call_id)
WHERE run_id = $run_id
QUALIFY read.readers IS NOT NULL
    OR row_number() OVER (PARTITION BY passed, read.readers IS NULL ORDER BY queue_place(case_id, repeat)) <= $next_few
ORDER BY queue_place(case_id, repeat)
