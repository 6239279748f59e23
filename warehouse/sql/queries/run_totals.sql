-- The columns of run_statistics that are plain sums. One reply of unknown cost makes the costs unknown.
SELECT
    CASE WHEN count(cost_usd) = count(*) THEN fsum(cost_usd) / count(*) END AS cost_per_reply_usd,
    CASE WHEN count(cost_usd) = count(*) THEN fsum(cost_usd) / nullif(count_if(passed), 0) END AS cost_per_pass_usd,
    sum(claims_supported) AS claims_supported,
    sum(claims_contradicted) AS claims_contradicted,
    sum(claims_unchecked) AS claims_unchecked,
    sum(wrapped::INT) AS wrapped,
    max(scorer_version) AS scorer_version,
    string_agg(DISTINCT nullif(answered_by, ''), ', ' ORDER BY nullif(answered_by, '')) AS answered_by
FROM stored.scores
WHERE run_id = $run_id
