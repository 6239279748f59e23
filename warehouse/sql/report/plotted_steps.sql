-- The first steps of each shown search of the current set, in order.
-- Gathering them into lists here would take ten times their size in memory.
WITH wanted AS (
    SELECT DISTINCT case_id FROM shown WHERE suite = 'search'
)
SELECT case_id, json_array(action, depth, axis, x, y, printf('%.4g', distance), printf('%.4g', bound))
FROM trace_steps
WHERE case_id IN (FROM wanted)
    AND case_id IN (SELECT case_id FROM search_cases WHERE set_hash IS NOT NULL)
    AND step <= (SELECT least($most_steps, greatest($least_steps, $steps_in_all // greatest(count(*), 1))) FROM wanted)
ORDER BY case_id, step
