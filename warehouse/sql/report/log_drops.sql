-- The days on which a watched log's pass rate had dropped.
SELECT suite, run_id, day::TEXT AS day FROM log_history WHERE status = 'drop'
