-- The snapshot and prompt of each shown case, once for each set that it is in. Nothing here holds rows back,
-- so their text passes through a little at a time.
SELECT
    place, set_hash, suite, case_id AS id, edge, labels, snapshot, nullif(user_prompt, snapshot) AS prompt,
    current
FROM (FROM set_cases WHERE case_id IN (SELECT case_id FROM shown))
JOIN (
    SELECT DISTINCT place, suite, set_hash, case_id, set_hash IN (SELECT set_hash FROM sets WHERE NOT stale) AS current
    FROM shown
) USING (suite, set_hash, case_id)
