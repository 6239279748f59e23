-- A row for each reply that was reviewed, with the verdict that its reviewers reach together.
-- reviewers: People who gave it a verdict.
-- split: True when their verdicts differ.
-- reviewer_passed: Their verdict if they agree, or else the ruling. Null while a dispute is open.
-- quality: The mean of their ratings, from 1 (poor) to 5 (excellent).
WITH own AS (
    SELECT
        call_id, count(*) AS reviewers, count(DISTINCT reviewer_passed) > 1 AS split,
        bool_and(reviewer_passed) AS all_passed, avg(quality) AS quality
    FROM reviews
    WHERE standing AND source IS DISTINCT FROM 'settled'
    GROUP BY call_id
), rulings AS (
    SELECT call_id, reviewer_passed AS ruling FROM reviews WHERE standing AND source = 'settled'
)
SELECT call_id, reviewers, split, CASE WHEN split THEN ruling ELSE all_passed END AS reviewer_passed, quality
FROM own
LEFT JOIN rulings USING (call_id)
