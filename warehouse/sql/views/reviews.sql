-- Every review of a reply, earlier ones included. Rows are never changed or removed.
-- latest: True for the newest review of its reply, whoever made it.
-- standing: True for each person's newest review of a reply, and for the newest ruling on a dispute.
-- upheld: True when the reviewer agrees with the scorer's present verdict.
SELECT
    reviews.*,
    row_number() OVER (PARTITION BY call_id ORDER BY reviewed_at DESC) = 1 AS latest,
    row_number() OVER (
        PARTITION BY call_id, CASE WHEN source IS DISTINCT FROM 'settled' THEN reviewer END ORDER BY reviewed_at DESC
    ) = 1 AS standing,
    reviewer_passed = scores.passed AS upheld
FROM stored.reviews
LEFT JOIN stored.scores USING (run_id, call_id)
