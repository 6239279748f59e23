-- For each suite and reader, its verdicts beside the reviewers', and how its findings fared. A reader that no
-- longer scores a reply is judged by the verdict that it had given when the reply was reviewed.
WITH scored AS (
    SELECT suite, coalesce(reader, 'rules') AS reader, call_id, any_value(run_id) AS run_id, any_value(passed) AS passed
    FROM scores
    SEMI JOIN stored.reviews USING (call_id)
    GROUP BY ALL
), recorded AS (
    SELECT suite, coalesce(reader, 'rules') AS reader, call_id, arg_max(scorer_passed, reviewed_at) AS passed
    FROM stored.reviews
    GROUP BY ALL
), verdicts AS (
    FROM scored UNION ALL BY NAME (FROM recorded ANTI JOIN scored USING (reader, call_id))
), marks AS (
    SELECT DISTINCT call_id, mark.*
    FROM (
        SELECT call_id, unnest(from_json(
            marks, '[{"kind": "TEXT", "field": "TEXT", "start": "INT", "end": "INT", "check": "TEXT"}]'
        )) AS mark
        FROM reviews
        WHERE standing
    )
), found AS (
    SELECT reader, call_id, field, span_start, span_end, check_name FROM scored JOIN findings USING (run_id, call_id)
), judged AS (
    SELECT reader, call_id, count(*) AS findings, count(marks.kind) AS rejected
    FROM found
    LEFT JOIN (
        SELECT * RENAME (start AS span_start, "end" AS span_end, "check" AS check_name) FROM marks WHERE kind = 'rejected'
    ) AS marks USING (call_id, field, span_start, span_end, check_name)
    GROUP BY ALL
), missed AS (
    SELECT reader, call_id, count(*) AS missed
    FROM scored
    JOIN marks USING (call_id)
    WHERE kind = 'missed' AND NOT EXISTS (
        FROM found
        WHERE (found.reader, found.call_id, found.field) = (scored.reader, marks.call_id, marks.field)
            AND span_start < marks."end" AND marks.start < span_end
    )
    GROUP BY ALL
)
SELECT
    suite, reader,
    coalesce(list((passed, reviewer_passed)) FILTER (reviewer_passed IS NOT NULL), []) AS verdicts,
    coalesce(sum(findings), 0) AS findings, coalesce(sum(rejected), 0) AS rejected, coalesce(sum(missed), 0) AS missed
FROM verdicts
JOIN reviewed_replies USING (call_id)
LEFT JOIN judged USING (reader, call_id)
LEFT JOIN missed USING (reader, call_id)
GROUP BY suite, reader
ORDER BY reader <> 'rules', reader
