-- What models are sent for each case of the current sets.
-- bytes: Size of the system and user prompts together.
SELECT
    set_cases.*, system_prompt, prompt_version, generated,
    strlen(system_prompt) + strlen(user_prompt) AS bytes
FROM stored.set_cases
JOIN stored.current_sets USING (suite, set_hash)
JOIN stored.sets USING (suite, set_hash)
