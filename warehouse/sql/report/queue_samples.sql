-- For each run, its replies that were read in the random queue, whichever run they were read in.
-- A later correction counts, wherever it was made.
WITH offered AS (
    SELECT
        call_id, scorer_passed AS offered_as_pass,
        min(reviewed_at) OVER (PARTITION BY run_id, scorer_version, queue_size) AS round_began
    FROM stored.reviews
    WHERE source = 'queue'
    QUALIFY row_number() OVER (PARTITION BY call_id ORDER BY reviewed_at) = 1
), sampled AS (
    SELECT
        run_id, queue_place(case_id, repeat) AS place, epoch_us(round_began) AS round, offered_as_pass,
        passed AS scorer_passed, reviewer_passed
    FROM scores
    JOIN offered USING (call_id)
    JOIN reviewed_replies USING (call_id)
), sizes AS (
    SELECT run_id, count(*) FILTER (passed) AS passes, count(*) FILTER (NOT passed) AS fails
    FROM scores
    SEMI JOIN sampled USING (run_id)
    GROUP BY run_id
)
SELECT run_id, passes, fails, list((place, round, offered_as_pass, scorer_passed, reviewer_passed) ORDER BY place)
FROM sampled
JOIN sizes USING (run_id)
GROUP BY ALL
ORDER BY run_id
