-- A suite's imported runs, and whether their scores and their statistics are up to date.
WITH logged AS (
    SELECT run_id, count(*) AS replies FROM stored.logged_replies WHERE suite = $suite GROUP BY ALL
), scored AS (
    SELECT run_id, count(*) AS scores
    FROM stored.scores
    WHERE suite = $suite AND set_hash = 'logs' AND scorer_version = $scorer_version
    GROUP BY ALL
)
SELECT
    run_id, replies IS NOT DISTINCT FROM scores,
    (graded, scorer_version) IS NOT DISTINCT FROM (replies, $scorer_version)
FROM logged
LEFT JOIN scored USING (run_id)
LEFT JOIN stored.run_statistics USING (run_id)
