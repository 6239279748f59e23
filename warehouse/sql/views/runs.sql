-- A row for each run: one model on one set.
-- stale: True when its set is no longer the current one. It is then left out of comparisons.
-- latest: True for the newest run of its model on its set.
-- not_graded: Replies still missing: never asked, met with an error, or not read by its reader.
-- complete: True when no reply is missing.
-- attempts: Calls made in this run, failures included. Replies kept from an earlier set are not counted.
-- cases: Cases in its set; for an imported run, its different snapshots.
-- passed: Graded replies that passed.
-- cost_usd: Cost of those attempts in US dollars. Null when a price is unknown.
-- reader: What reads the claims of its replies: rules, or a model.
-- reading_cost_usd: Cost of having a model read its replies. With cost_usd, it sums to the bill.
-- unpriced_attempts: Attempts of unknown cost, such as a timeout, which the provider may still bill.
WITH spending AS (
    SELECT
        run_id, count(*) AS attempts, count_if(repeat = 1)::BIGINT AS first_replies,
        sum(input_tokens)::BIGINT AS input_tokens, sum(output_tokens)::BIGINT AS output_tokens,
        CASE WHEN NOT bool_or(answered AND cost_usd IS NULL) THEN sum(cost_usd) END AS cost_usd,
        count(*) - count(cost_usd) AS unpriced_attempts
    FROM stored.calls
    WHERE purpose IS DISTINCT FROM 'reading'
    GROUP BY run_id
), reading AS (
    SELECT run_id, sum(cost_usd) AS reading_cost_usd FROM stored.calls WHERE purpose = 'reading' GROUP BY run_id
)
SELECT
    run_id, suite, model, set_hash, stale,
    coalesce(figures.graded, 0) AS graded,
    coalesce(passed, 0) AS passed,
    CASE WHEN origin = 'log' THEN attempts ELSE sets.cases * repeats END - coalesce(figures.graded, 0) AS not_graded,
    pass_rate, ci_low, ci_high,
    not_graded = 0 AS complete,
    row_number() OVER (PARTITION BY suite, model, set_hash ORDER BY started_at DESC) = 1 AS latest,
    CASE WHEN origin = 'log' THEN first_replies ELSE sets.cases END AS cases,
    repeats, rule_written, generated, origin, started_at, series_id,
    coalesce(attempts, 0) AS attempts,
    coalesce(input_tokens, 0) AS input_tokens,
    coalesce(output_tokens, 0) AS output_tokens,
    CASE WHEN attempts IS NULL THEN 0 ELSE cost_usd END AS cost_usd,
    coalesce(unpriced_attempts, 0) AS unpriced_attempts,
    figures.* EXCLUDE (run_id, graded, passed, pass_rate, ci_low, ci_high),
    corrected_rate, corrected_low, corrected_high, reading_cost_usd, coalesce(reader, 'rules') AS reader, reader_id
FROM stored.runs
JOIN sets USING (suite, set_hash)
LEFT JOIN stored.run_statistics AS figures USING (run_id)
LEFT JOIN stored.corrected_rates USING (run_id, graded, passed)
LEFT JOIN spending USING (run_id)
LEFT JOIN reading USING (run_id)
