-- The fields of warehouse.choosing.Run, in order.
SELECT
    run_id, suite, model, set_hash, runs.stale, latest, complete, not_graded, runs.cases, repeats,
    rule_written, runs.generated, cost_usd, cost_per_reply_usd, cost_per_pass_usd, latency_median_ms,
    scorer_version, origin, started_at, claims_supported, claims_contradicted, claims_unchecked, wrapped,
    corrected_rate, corrected_low, corrected_high, reader, reader_id, reading_cost_usd,
    snapshots_hash, prompt_version, reply_schema, settings,
    bool_or(NOT sets.stale) OVER (PARTITION BY suite, snapshots_hash) AS current_snapshots,
    model IN (
        SELECT model FROM stored.calls GROUP BY model HAVING bool_or(outcome = 'unknown_model') AND NOT bool_or(answered)
    ) AS mistyped
FROM sets
LEFT JOIN runs USING (suite, set_hash)
QUALIFY run_id IS NOT NULL
ORDER BY started_at DESC, run_id
