-- The snapshot, prompt and plot of each wanted case.
-- A run that stopped midway can leave plots of cases that are in no set yet; those are not drawn.
WITH days AS (
    SELECT
        'dispatch' AS suite, case_id,
        to_json({
            prices: list(round(price, 2) ORDER BY "interval"), stored: list(round(stored_mwh, 1) ORDER BY "interval")
        }) AS plot
    FROM case_schedules
    WHERE case_id IN (SELECT case_id FROM wanted WHERE suite = 'dispatch')
        AND case_id IN (SELECT case_id FROM dispatch_cases WHERE set_hash IS NOT NULL)
    GROUP BY case_id
), searches AS (
    SELECT
        'search' AS suite, case_id,
        to_json({steps: list(
            json_array(action, depth, axis, x, y, printf('%.4g', distance), printf('%.4g', bound)) ORDER BY step
        )}) AS plot
    FROM trace_steps
    WHERE case_id IN (SELECT case_id FROM wanted WHERE suite = 'search')
        AND case_id IN (SELECT case_id FROM search_cases WHERE set_hash IS NOT NULL)
        AND step <= (
            SELECT least($most_steps, greatest($least_steps, $steps_in_all // greatest(count(*), 1)))
            FROM wanted WHERE suite = 'search'
        )
    GROUP BY case_id
)
SELECT place, suite, case_id AS id, snapshot, nullif(user_prompt, snapshot) AS prompt, plot
FROM wanted
JOIN prompts USING (suite, case_id)
LEFT JOIN (FROM days UNION ALL FROM searches) USING (suite, case_id)
