-- For each two people, their verdicts on the replies that both have reviewed.
WITH own AS (
    SELECT suite, call_id, reviewer, reviewer_passed FROM reviews WHERE standing AND source <> 'settled'
)
SELECT a.suite, a.reviewer AS first, b.reviewer AS second, list((a.reviewer_passed, b.reviewer_passed)) AS verdicts
FROM own AS a
JOIN own AS b ON a.call_id = b.call_id AND a.reviewer < b.reviewer
GROUP BY ALL
ORDER BY count(*) DESC, first, second
