-- Passes and graded replies for each case of the given runs. Cases with the same key are paired.
-- A logged case is named after its snapshot. Any other pairs within its own set, until that is in case_keys.
INSERT INTO case_results
WITH counts AS (
    SELECT run_id, suite, set_hash, case_id, count_if(passed)::INT AS passed, count(*)::INT AS asked
    FROM stored.scores
    WHERE run_id IN $run_ids
    GROUP BY ALL
)
SELECT
    run_id,
    CASE WHEN set_hash = 'logs' THEN ('0x' || case_id)::UBIGINT ELSE coalesce(key, hash(set_hash, case_id)) END,
    case_id, position, edge, passed, asked
FROM counts
JOIN stored.set_cases USING (suite, set_hash, case_id)
LEFT JOIN case_keys USING (suite, set_hash, case_id)
