-- The cases that may fit in the report, in the order that they are let in. Suites take turns. Within one,
-- reviewed cases go first, then those with a failure, then the rest; and runs take turns.
CREATE TEMP TABLE candidates AS
WITH replied AS (
    SELECT
        scores.suite, case_id, count(*) AS replies, min(place) AS first_run,
        max(if(call_id IN (SELECT call_id FROM stored.reviews), 2, (current AND NOT scores.passed)::INT)) AS interest
    FROM scores
    JOIN report_runs USING (run_id)
    WHERE paged
    GROUP BY ALL
), within_run AS (
    SELECT *, row_number() OVER (PARTITION BY first_run, interest ORDER BY length(case_id), case_id) AS nth FROM replied
), turns AS (
    SELECT *, row_number() OVER (PARTITION BY suite ORDER BY interest DESC, nth, first_run) AS turn FROM within_run
)
SELECT suite, case_id, turn
FROM turns
WHERE replies <= $most_replies
QUALIFY sum(replies) OVER (ORDER BY turn, suite) <= $most_replies
