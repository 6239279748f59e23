-- A run's reviews are those of its replies, whichever run they were made in.
SELECT reviews.*, reviewed_replies.reviewer_passed AS agreed_passed, raw_reply
FROM reviews
LEFT JOIN reviewed_replies USING (call_id)
LEFT JOIN stored.calls USING (call_id)
WHERE reviews.suite = coalesce($suite, reviews.suite)
    AND ($run IS NULL OR reviews.run_id = $run OR call_id IN (SELECT call_id FROM scores WHERE run_id = $run))
ORDER BY reviewed_at, review_id
