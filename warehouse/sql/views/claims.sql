-- A row for each claim of each graded reply, by either reader.
-- reader: What found the claim: rules, or the model that listed it.
-- field: The reply field that holds it.
-- span_start: First character of the claim in that field, from 0.
-- span_end: One past its last character.
-- status: supported, contradicted, ungrounded (a figure that is nowhere in the data) or unchecked.
-- paths: Where the values that it was checked against are in the snapshot.
-- truth: What those values give, or why the claim is unchecked.
-- query: A model's query, comparison and value claimed. Null for rules.
SELECT
    run_id, suite, model, set_hash, case_id, repeat, call_id,
    CASE WHEN nullif(claim ->> 5, '') IS NULL THEN 'rules' ELSE reader END AS reader,
    field,
    (claim ->> 0)::BIGINT AS span_start,
    (claim ->> 1)::BIGINT AS span_end,
    claim ->> 2 AS status,
    (claim -> 3)::VARCHAR[] AS paths,
    nullif(claim ->> 4, '') AS truth,
    nullif(claim ->> 5, '') AS query
FROM (
    SELECT *, entry.key AS field, unnest(entry.value) AS claim
    FROM (SELECT * EXCLUDE (claims), unnest(map_entries(claims::JSON::MAP(VARCHAR, JSON[]))) AS entry FROM stored.scores)
)
