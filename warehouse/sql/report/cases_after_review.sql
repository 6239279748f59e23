-- For each reviewed run, how many cases have each tally once reviewers' verdicts replace the scorer's.
WITH tallies AS (
    SELECT run_id, count(*) FILTER (coalesce(reviewer_passed, passed)) AS passes, count(*) AS asked
    FROM scores
    LEFT JOIN reviewed_replies USING (call_id)
    WHERE run_id IN (SELECT unnest($run_ids::TEXT[]))
    GROUP BY run_id, case_id
)
SELECT run_id, passes, asked, count(*) AS cases FROM tallies GROUP BY ALL
