-- Enough of a suite's current prompts to estimate the price of a call.
SELECT case_id, system_prompt, user_prompt, reply_schema
FROM sets
JOIN set_cases USING (suite, set_hash)
WHERE suite = $suite AND NOT stale AND position < 200
