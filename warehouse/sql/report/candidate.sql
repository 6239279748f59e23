-- One case alone, for the review server.
CREATE TEMP TABLE candidates AS SELECT suite, $case_id::TEXT AS case_id, 1 AS turn FROM report_runs WHERE run_id = $run_id
