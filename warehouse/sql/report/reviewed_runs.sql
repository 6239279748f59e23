-- The shown runs that hold a reviewed reply.
SELECT DISTINCT run_id
FROM scores
SEMI JOIN standing_reviews USING (call_id)
WHERE run_id IN (SELECT run_id FROM report_runs WHERE paged)
