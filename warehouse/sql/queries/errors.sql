-- Attempts of the given runs that could not be graded, by outcome.
SELECT run_id, if(purpose = 'reading', 'reading ' || outcome, outcome), count(*)
FROM stored.calls
WHERE run_id IN $run_ids AND (NOT answered OR (purpose = 'reading' AND outcome <> 'ok'))
GROUP BY ALL
ORDER BY ALL
