-- Each pair among the models' latest runs on the current set.
SELECT comparisons.*
FROM stored.comparisons
JOIN stored.current_sets USING (suite, set_hash)
