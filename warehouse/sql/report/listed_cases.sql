-- What the lists and filters need of each shown case, as JSON. A reply is
-- [run, repeat, passed, failed checks, what its log says of it].
WITH listed AS (
    SELECT
        place, suite, case_id, max(set_hash) AS set_hash,
        list(json_array(
            run_id, repeat, passed, [check_.key FOR check_ IN map_entries(checks) IF check_.value = 'fail'], logged
        ) ORDER BY repeat) AS replies
    FROM shown
    GROUP BY ALL
), described AS (
    SELECT
        listed.*, edge, labels,
        list_sort(list_distinct(regexp_extract_all(left(snapshot, 4000), '"(\d{4}-\d\d-\d\d)', 1)[:12])) AS dates
    FROM listed
    JOIN set_cases USING (suite, set_hash, case_id)
)
SELECT coalesce(to_json(list(
    {suite: suite, id: case_id, edge: edge, labels: labels, dates: dates, pack: place // $cases_per_pack, replies: replies}
    ORDER BY place
)), '[]') AS json
FROM described
