-- The replies that have a page. Those to one snapshot share a `place`, whichever set they belong to: a case's
-- id may stand for another snapshot in another set.
-- Each large table is cut down by itself first, or DuckDB would hold all of its text in memory to join it.
CREATE TEMP TABLE shown AS
WITH replies AS MATERIALIZED (
    SELECT
        suite, case_id, run_id, repeat, call_id, set_hash, passed, checks, coalesce(strlen(claims), 0) AS claim_bytes
    FROM scores
    WHERE case_id IN (SELECT case_id FROM candidates) AND run_id IN (SELECT run_id FROM report_runs WHERE paged)
), snapshots AS MATERIALIZED (
    SELECT
        suite, set_hash, case_id, position, md5(snapshot) AS snapshot_hash,
        strlen(snapshot) + if(user_prompt = snapshot, 0, coalesce(strlen(user_prompt), 0)) AS case_bytes
    FROM set_cases
    WHERE case_id IN (SELECT case_id FROM candidates)
), texts AS MATERIALIZED (
    SELECT call_id, coalesce(strlen(raw_reply), 0) AS reply_bytes
    FROM stored.calls
    WHERE case_id IN (SELECT case_id FROM candidates)
), logs AS MATERIALIZED (
    SELECT call_id, {id: id, time: strftime(logged_at, '%Y-%m-%d %H:%M'), tags: tags} AS logged
    FROM stored.logged_replies
    WHERE case_id IN (SELECT case_id FROM candidates)
), sized AS (
    FROM replies
    JOIN candidates USING (suite, case_id)
    JOIN snapshots USING (suite, set_hash, case_id)
    JOIN texts USING (call_id)
), cases AS (
    SELECT
        suite, case_id, snapshot_hash, turn, min(position) AS position,
        sum(claim_bytes + reply_bytes) + max(case_bytes) AS bytes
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
JOIN placed USING (suite, case_id, snapshot_hash)
LEFT JOIN logs USING (call_id)
