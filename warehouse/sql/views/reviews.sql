-- Every review of a verdict, earlier ones included. Rows are never changed or removed.
-- latest: True for the review that stands for its reply.
-- upheld: True when the reader agrees with the scorer's present verdict.
SELECT
    reviews.*,
    row_number() OVER (PARTITION BY call_id ORDER BY reviewed_at DESC) = 1 AS latest,
    reviewer_passed = scores.passed AS upheld
FROM stored.reviews
LEFT JOIN stored.scores USING (run_id, call_id)
