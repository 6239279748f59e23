CREATE TEMP TABLE wanted AS SELECT $suite::TEXT AS suite, $case_id::TEXT AS case_id, 0 AS place
