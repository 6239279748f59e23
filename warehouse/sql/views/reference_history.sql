-- Each scheduled reference run, against its model's baseline on the same set.
-- pass_rate_low: Lower end of the pass rate's 95% interval.
-- pass_rate_high: Upper end of the pass rate's 95% interval.
SELECT
    started_at, suite, model, set_hash, stale, pass_rate, runs.ci_low AS pass_rate_low,
    runs.ci_high AS pass_rate_high, cost_usd, reference_history.*
FROM stored.reference_history
JOIN runs USING (run_id)
