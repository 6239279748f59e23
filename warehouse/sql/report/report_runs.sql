-- Every run, with its name on the pages and whether its replies are shown.
CREATE TEMP TABLE report_runs AS
SELECT
    *,
    latest AND NOT stale AS current,
    NOT stale AND graded > 0 AND (
        row_number() OVER (PARTITION BY suite, model, set_hash ORDER BY started_at DESC) <= $runs_per_model
        OR run_id IN (SELECT unnest(reviewed_in) FROM standing_reviews)
    ) AS paged,
    model
        || if(rule_written, ' (rule-written)', '')
        || if(latest, '', strftime(started_at, ', earlier run of %Y-%m-%d %H:%M:%S')) AS label,
    row_number() OVER (ORDER BY suite, NOT latest, rule_written, model, started_at DESC) AS place
FROM runs
