-- The replies that have a page. Those to one snapshot share a `place`, whichever set they belong to: a case's
-- id may stand for another snapshot in another set.
CREATE TEMP TABLE shown AS
WITH replies AS (
    SELECT
        suite, case_id, turn, run_id, repeat, call_id, set_hash, passed, checks,
        coalesce(strlen(claims), 0) AS claim_bytes
    FROM scores
    JOIN candidates USING (suite, case_id)
    WHERE run_id IN (SELECT run_id FROM report_runs WHERE paged)
), sized AS (
    SELECT
        replies.* EXCLUDE (claim_bytes), position, md5(snapshot) AS snapshot_hash,
        claim_bytes + coalesce(strlen(raw_reply), 0) AS reply_bytes,
        strlen(snapshot) + if(user_prompt = snapshot, 0, coalesce(strlen(user_prompt), 0)) AS case_bytes
    FROM replies
    JOIN set_cases USING (suite, set_hash, case_id)
    JOIN stored.calls USING (call_id)
), cases AS (
    SELECT suite, case_id, snapshot_hash, turn, min(position) AS position, sum(reply_bytes) + max(case_bytes) AS bytes
    FROM sized
    GROUP BY ALL
), fitting AS (
    FROM cases
    WHERE bytes <= coalesce($most_bytes::BIGINT, bytes)
    QUALIFY coalesce(sum(bytes) OVER (ORDER BY turn, suite, snapshot_hash) <= $most_bytes::BIGINT, true)
), placed AS (
    SELECT suite, case_id, snapshot_hash, row_number() OVER (ORDER BY suite, position, case_id, snapshot_hash) - 1 AS place
    FROM fitting
)
SELECT place, suite, case_id, run_id, repeat, call_id, set_hash, passed, checks, logged
FROM sized
LEFT JOIN (
    SELECT call_id, {id: id, time: strftime(logged_at, '%Y-%m-%d %H:%M'), tags: tags} AS logged FROM stored.logged_replies
) USING (call_id)
JOIN placed USING (suite, case_id, snapshot_hash)
