-- What the lists and filters need of each shown case, as JSON. A reply is
-- [run, repeat, passed, failed checks, the reader's verdict].
WITH listed AS (
    SELECT
        place, candidates.suite, case_id, edge, labels,
        list(json_array(
            run_id, repeat, passed,
            [check_.key FOR check_ IN map_entries(checks) IF check_.value = 'fail'],
            reviewer_passed
        ) ORDER BY repeat) AS replies
    FROM candidates
    JOIN scores USING (suite, case_id)
    LEFT JOIN standing_reviews USING (call_id)
    WHERE shown AND run_id IN (SELECT run_id FROM report_runs WHERE paged)
    GROUP BY ALL
)
SELECT coalesce(to_json(list(
    {suite: suite, id: case_id, edge: edge, labels: labels, pack: place // $cases_per_pack, replies: replies}
    ORDER BY place
)), '[]') AS json
FROM listed
