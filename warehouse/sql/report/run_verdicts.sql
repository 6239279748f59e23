-- Each graded reply of one run, with what readers made of it.
SELECT case_id, repeat, passed, reviewer_passed, queue_passed, quality
FROM scores
LEFT JOIN standing_reviews USING (call_id)
WHERE run_id = $run_id
