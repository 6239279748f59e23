-- The passes and cases of each imported run on each day. A snapshot counts once a day, however often it came.
SELECT run_id, day, sum(share), count(*)
FROM (
    SELECT logged.run_id, coalesce(logged_at, imported_at)::DATE AS day, logged.case_id, avg(passed::INT) AS share
    FROM stored.logged_replies AS logged
    JOIN stored.scores USING (call_id)
    WHERE logged.suite = $suite
    GROUP BY ALL
)
WHERE day >= $since
GROUP BY ALL
ORDER BY ALL
