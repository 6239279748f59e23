-- Each reviewed reply, as JSON: where it is shown, the verdict that its reviewers reach, and every review.
WITH histories AS (
    SELECT
        call_id,
        list({
            reviewer: reviewer, passed: reviewer_passed, quality: quality, note: coalesce(note, ''), source: source,
            marks: coalesce(marks, '[]')::JSON, standing: standing, time: strftime(reviewed_at, '%Y-%m-%d %H:%M')
        } ORDER BY reviewed_at DESC) AS history
    FROM reviews
    GROUP BY call_id
), places AS (
    SELECT call_id, list(json_array(run_id, case_id, repeat)) AS places
    FROM scores
    SEMI JOIN histories USING (call_id)
    GROUP BY call_id
)
SELECT coalesce(to_json(list({places: places, passed: reviewer_passed, split: split, history: history})), '[]') AS json
FROM reviewed_replies
JOIN histories USING (call_id)
JOIN places USING (call_id)
