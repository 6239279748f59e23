-- The current dispatch set.
SELECT dispatch_cases.* EXCLUDE (snapshots_hash), sets.set_hash
FROM stored.dispatch_cases
LEFT JOIN sets ON sets.suite = 'dispatch' AND NOT sets.stale AND sets.snapshots_hash = dispatch_cases.snapshots_hash
