-- The reply that a review is about, and what this reviewer has already done with it.
SELECT
    run_id, suite, model, set_hash, case_id, repeat, call_id, passed AS scorer_passed, scorer_version, reader,
    (SELECT count(*) FROM scores WHERE run_id = $run_id) AS graded,
    EXISTS (FROM stored.reviews WHERE call_id = $call_id AND reviewer = $reviewer AND source = 'queue') AS queued
FROM scores
WHERE run_id = $run_id AND call_id = $call_id
