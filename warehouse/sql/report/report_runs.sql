-- Every run, with its name on the pages, whether its replies are shown, and its place: the best model first.
CREATE TEMP TABLE report_runs AS
SELECT
    *,
    latest AND NOT stale AS current,
    graded > 0 AND (
        row_number() OVER (PARTITION BY suite, model, stale ORDER BY started_at DESC) <= $runs_per_model
        OR run_id IN (SELECT run_id FROM stored.reviews)
    ) AS paged,
    model
        || if(rule_written, ' (rule-written)', '')
        || if(current, '', strftime(started_at, ', earlier run of %Y-%m-%d %H:%M:%S')) AS label,
    row_number() OVER (
        ORDER BY suite, NOT current, rule_written, if(current, pass_rate, 0) DESC NULLS LAST, model, started_at DESC
    ) AS place
FROM runs
