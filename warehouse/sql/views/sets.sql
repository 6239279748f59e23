-- Every set that this home has built.
-- stale: True when it is not its suite's current set.
SELECT sets.*, live.set_hash IS NULL AS stale
FROM stored.sets
LEFT JOIN stored.current_sets AS live USING (suite, set_hash)
