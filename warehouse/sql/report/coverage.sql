-- How many replies have a page, of those that would without limits.
SELECT coalesce(sum(replies) FILTER (shown), 0) AS shown, coalesce(sum(replies), 0) AS total FROM candidates
