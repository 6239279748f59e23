-- The current search set.
SELECT search_cases.* EXCLUDE (snapshots_hash), sets.set_hash
FROM stored.search_cases
LEFT JOIN sets ON sets.suite = 'search' AND NOT sets.stale AND sets.snapshots_hash = search_cases.snapshots_hash
