-- The latest scheduled runs of each model, oldest first.
SELECT history.*, rule_written, history.model || if(rule_written, ' (rule-written)', '') AS label
FROM reference_history AS history
JOIN report_runs USING (run_id)
QUALIFY row_number() OVER (PARTITION BY history.suite, history.model ORDER BY history.started_at DESC) <= $most
ORDER BY history.started_at
