-- Each suite's newest runs that are not current, with what has changed in the set since.
SELECT
    report_runs.*,
    count(*) OVER (PARTITION BY report_runs.suite) AS total,
    concat_ws(
        ', ',
        if(was.snapshots_hash <> today.snapshots_hash, 'cases', NULL),
        if(was.prompt_version <> today.prompt_version, 'prompt', NULL),
        if(was.reply_schema <> today.reply_schema, 'schema', NULL),
        if(was.settings <> today.settings, 'request settings', NULL)
    ) AS changed
FROM report_runs
JOIN sets AS was USING (suite, set_hash)
JOIN sets AS today ON today.suite = report_runs.suite AND NOT today.stale AND today.set_hash <> 'logs'
WHERE NOT current
QUALIFY row_number() OVER (PARTITION BY report_runs.suite ORDER BY started_at DESC) <= $most
ORDER BY started_at DESC
