-- Every set that this home has built.
-- stale: True when it is not its suite's current set. The set of imported logs never is.
SELECT sets.*, live.set_hash IS NULL AND set_hash <> 'logs' AS stale
FROM stored.sets
LEFT JOIN stored.current_sets AS live USING (suite, set_hash)
