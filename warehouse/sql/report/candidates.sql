-- Each case that has a reply to show, and whether it fits the limits.
-- Suites take turns, and within a suite the cases with a failed or reviewed reply go first.
CREATE TEMP TABLE candidates AS
WITH replied AS (
    SELECT
        scores.suite, scores.set_hash, scores.case_id, count(*) AS replies,
        bool_or(NOT scores.passed OR reviewer_passed IS NOT NULL) AS notable,
        sum(coalesce(strlen(raw_reply), 0) + coalesce(strlen(claims), 0)) AS reply_bytes
    FROM scores
    JOIN calls USING (call_id)
    LEFT JOIN standing_reviews USING (call_id)
    WHERE scores.run_id IN (SELECT run_id FROM report_runs WHERE paged)
    GROUP BY ALL
), sized AS (
    SELECT
        suite, case_id, position, edge, labels, replies,
        reply_bytes + strlen(snapshot) + if(user_prompt = snapshot, 0, strlen(user_prompt)) AS bytes,
        row_number() OVER (PARTITION BY suite ORDER BY NOT notable, position) AS turn
    FROM replied
    JOIN set_cases USING (suite, set_hash, case_id)
), fitted AS (
    SELECT
        *,
        $unlimited OR (sum(replies) OVER so_far <= $most_replies AND sum(bytes) OVER so_far <= $most_bytes) AS shown
    FROM sized
    WINDOW so_far AS (ORDER BY bytes > $most_bytes OR replies > $most_replies, turn, suite)
)
SELECT *, row_number() OVER (PARTITION BY shown ORDER BY suite, position) - 1 AS place FROM fitted
