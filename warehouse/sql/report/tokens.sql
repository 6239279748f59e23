-- The mean tokens of each current run's graded replies, with those that it kept from an earlier run.
SELECT scores.run_id, scores.suite, round(avg(input_tokens))::BIGINT AS input, round(avg(output_tokens))::BIGINT AS output
FROM scores
JOIN stored.calls USING (call_id)
WHERE scores.run_id IN (SELECT run_id FROM report_runs WHERE current) AND input_tokens + output_tokens > 0
GROUP BY ALL
