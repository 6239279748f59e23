-- A row for each case, with all that goes into the set hash.
SELECT suite, set_hash, case_id, generated, snapshot, user_prompt, system_prompt, reply_schema, settings
FROM set_cases
JOIN sets USING (suite, set_hash)
WHERE suite = coalesce($suite, suite)
    AND if($run IS NULL, NOT stale, (suite, set_hash) IN (SELECT (suite, set_hash) FROM runs WHERE run_id = $run))
ORDER BY suite, position
