-- Each model's latest run on the current set, and the earlier ones whose replies are shown.
SELECT * FROM report_runs WHERE current OR paged ORDER BY place
