-- The reply that a review is about.
SELECT run_id, suite, model, set_hash, case_id, repeat, call_id, passed AS scorer_passed, scorer_version
FROM scores
WHERE run_id = $run_id AND call_id = $call_id
