-- A row for each imported reply, with its verdict.
-- day: The day of logged_at.
-- week: The Monday of that day's week.
SELECT
    logged.* EXCLUDE (snapshot, reply_json, content_hash, copy),
    logged_at::DATE AS day, date_trunc('week', logged_at)::DATE AS week,
    passed, snapshot, reply_json
FROM stored.logged_replies AS logged
LEFT JOIN stored.scores USING (run_id, call_id)
