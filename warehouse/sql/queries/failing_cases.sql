-- The first cases on which a run did worse than its baseline, or else that it failed, with their findings.
WITH failing AS (
    SELECT run.case_id, run.position, run.passed, run.asked
    FROM (FROM case_results WHERE run_id = $run_id) AS run
    LEFT JOIN (FROM case_results WHERE run_id = $baseline_id) AS baseline USING (key)
    WHERE run.passed / run.asked < coalesce(baseline.passed / baseline.asked, 1)
), shown AS (
    FROM failing ORDER BY position LIMIT $most
), found AS (
    SELECT case_id, check_name, claimed, truth, min((repeat, field, span_start)) AS place
    FROM stored.findings
    WHERE run_id = $run_id AND case_id IN (SELECT case_id FROM shown)
    GROUP BY ALL
)
SELECT
    (SELECT count(*) FROM failing), case_id, passed, asked,
    list((check_name, claimed, truth) ORDER BY place, check_name) FILTER (check_name IS NOT NULL)
FROM shown
LEFT JOIN found USING (case_id)
GROUP BY case_id, position, passed, asked
ORDER BY position
