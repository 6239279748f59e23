-- Each pair among the models' latest runs on the current set, and among the imported runs.
SELECT comparisons.*
FROM stored.comparisons
SEMI JOIN (FROM sets WHERE NOT stale) USING (suite, set_hash)
