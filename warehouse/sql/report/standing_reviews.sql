-- For each reviewed reply, the review that stands, and the last view given in the random queue.
CREATE TEMP TABLE standing_reviews AS
SELECT
    call_id,
    list(DISTINCT run_id) AS reviewed_in,
    any_value(reviewer_passed) FILTER (latest) AS reviewer_passed,
    any_value(quality) FILTER (latest) AS quality,
    arg_max(reviewer_passed, reviewed_at) FILTER (source = 'queue') AS queue_passed,
    list({
        reviewer: reviewer, passed: reviewer_passed, quality: quality, note: note, source: source,
        time: strftime(reviewed_at, '%Y-%m-%d %H:%M')
    } ORDER BY reviewed_at DESC) AS history
FROM reviews
GROUP BY call_id
