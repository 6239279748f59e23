-- The plot of each shown day.
-- Plots are kept for the current sets alone, and a run that stopped midway can leave some that are in no set.
SELECT
    case_id,
    to_json({
        prices: list(round(price, 2) ORDER BY "interval"), stored: list(round(stored_mwh, 1) ORDER BY "interval")
    }) AS plot
FROM case_schedules
WHERE case_id IN (SELECT case_id FROM shown WHERE suite = 'dispatch')
    AND case_id IN (SELECT case_id FROM dispatch_cases WHERE set_hash IS NOT NULL)
GROUP BY case_id
