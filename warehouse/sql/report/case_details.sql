-- The snapshot, prompt and plot of each shown case.
-- Plots are kept for the current sets alone, and a run that stopped midway can leave some that are in no set.
WITH asked AS (
    SELECT
        place, suite, case_id, any_value(snapshot) AS snapshot, any_value(edge) AS edge, any_value(labels) AS labels,
        json_group_object(set_hash, nullif(user_prompt, snapshot)) AS prompts,
        bool_or(set_hash IN (SELECT set_hash FROM sets WHERE NOT stale)) AS current
    FROM (SELECT DISTINCT place, suite, set_hash, case_id FROM shown)
    JOIN set_cases USING (suite, set_hash, case_id)
    GROUP BY place, suite, case_id
), wanted AS (
    SELECT DISTINCT suite, case_id FROM shown
), days AS (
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
SELECT place, suite, case_id AS id, edge, labels, snapshot, prompts, if(current, plot, NULL) AS plot
FROM asked
LEFT JOIN (FROM days UNION ALL FROM searches) USING (suite, case_id)
