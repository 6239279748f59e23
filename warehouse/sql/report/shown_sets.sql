-- What the shown runs were asked.
SELECT suite, set_hash, system_prompt, reply_schema, settings, generated
FROM sets
SEMI JOIN (FROM report_runs WHERE paged) USING (suite, set_hash)
