-- For each part of a run, how many cases had each total over each number of replies.
-- The parts with no dimension are the run's own: its passes, and its ungrounded numbers.
WITH repeated AS (
    SELECT case_id FROM stored.scores WHERE run_id = $run_id GROUP BY ALL HAVING count(*) > 1
), cases AS (
    SELECT case_id, edge, labels FROM stored.set_cases WHERE suite = $suite AND set_hash = $set_hash
), parts AS (
    SELECT
        -- Only a repeated case needs a group of its own, which keeps a long log's memory small.
        repeated.case_id,
        unnest(list_concat(
            [
                {'dimension': NULL, 'value': 'passed', 'amount': passed::BIGINT},
                {'dimension': NULL, 'value': 'ungrounded', 'amount': ungrounded},
                {'dimension': 'cases', 'value': if(edge, 'edge', 'typical'), 'amount': passed::BIGINT}
            ],
            [
                {'dimension': 'check', 'value': entry.key, 'amount': (entry.value = 'pass')::BIGINT}
                FOR entry IN map_entries(checks) IF entry.value <> 'n/a'
            ],
            [
                {
                    'dimension': 'check', 'value': joined.name,
                    'amount': ([part FOR part IN joined.checks IF checks[part] = 'fail'] = [])::BIGINT
                }
                FOR joined IN $combined::STRUCT(name VARCHAR, checks VARCHAR[])[]
            ],
            [
                {
                    'dimension': if(entry.value = '', 'tag', entry.key),
                    'value': if(entry.value = '', entry.key, entry.value),
                    'amount': passed::BIGINT
                }
                FOR entry IN map_entries(map_concat(coalesce(cases.labels, MAP {}), coalesce(reply_labels, MAP {})))
            ]
        ), recursive := true)
    FROM stored.scores
    JOIN cases USING (case_id)
    LEFT JOIN repeated USING (case_id)
    WHERE run_id = $run_id
), groups AS (
    SELECT dimension, value, case_id, if(case_id IS NULL, amount, NULL) AS single, sum(amount) AS total, count(*) AS replies
    FROM parts
    WHERE amount IS NOT NULL
    GROUP BY ALL
)
SELECT dimension, value, coalesce(single, total), if(case_id IS NULL, 1, replies), sum(if(case_id IS NULL, replies, 1))
FROM groups
-- A tag such as a user's id can have a value for every row.
WHERE dimension IS NULL OR dimension IN ('check', 'day', 'week') OR (dimension, value) IN (
    SELECT (dimension, value) FROM groups GROUP BY dimension, value
    QUALIFY row_number() OVER (PARTITION BY dimension ORDER BY sum(replies) DESC, value) <= 100
)
GROUP BY ALL
ORDER BY ALL
