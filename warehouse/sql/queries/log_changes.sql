-- The staged rows that are new, numbered on from those stored, and the stored ones that gain a time or tags.
COPY (
    WITH staged AS (
        SELECT
            row, run_id, case_id, content_hash, logged_at, tags,
            row_number() OVER (PARTITION BY content_hash, file ORDER BY row) AS copy,
            -- With no id and no time to tell them apart, equal rows in one file are taken to be repeats.
            md5(concat_ws(' ', content_hash, logged_at, if(id IS NULL AND logged_at IS NULL, copy, 1))) AS call_id
        FROM (SELECT * EXCLUDE (copy, call_id) FROM read_parquet($staged))
    ), distinct_rows AS (
        FROM staged SEMI JOIN (SELECT min(row) AS row FROM staged GROUP BY call_id) USING (row)
    ), known AS (
        SELECT run_id, case_id, call_id, repeat, content_hash, copy, logged_at, tags
        FROM stored.logged_replies
        WHERE suite = $suite
    ), matches AS (
        SELECT row, known.*
        FROM distinct_rows AS staged
        JOIN known ON known.content_hash = staged.content_hash AND known.logged_at = staged.logged_at
        UNION ALL
        -- A row is still the same row if one of its imports left its time out.
        SELECT row, known.*
        FROM distinct_rows AS staged
        JOIN known ON known.content_hash = staged.content_hash AND known.copy = staged.copy
        WHERE known.logged_at IS NULL OR staged.logged_at IS NULL
    ), new_rows AS (
        SELECT * EXCLUDE (tags, content_hash) FROM distinct_rows ANTI JOIN matches USING (row)
    ), new_cases AS (
        SELECT
            min(row) AS row,
            row_number() OVER (ORDER BY min(row)) + (
                SELECT coalesce(max(position), -1) FROM stored.set_cases WHERE suite = $suite AND set_hash = 'logs'
            ) AS position
        FROM new_rows
        ANTI JOIN (SELECT case_id FROM stored.set_cases WHERE suite = $suite AND set_hash = 'logs') USING (case_id)
        GROUP BY case_id
    )
    SELECT
        row, true AS is_new, call_id, copy, position,
        row_number() OVER (PARTITION BY run_id, case_id ORDER BY row) + coalesce(repeats, 0) AS repeat
    FROM new_rows
    LEFT JOIN new_cases USING (row)
    LEFT JOIN (SELECT run_id, case_id, max(repeat) AS repeats FROM known GROUP BY ALL) USING (run_id, case_id)
    UNION ALL BY NAME
    SELECT DISTINCT ON (matches.call_id)
        row, false AS is_new, matches.call_id, matches.copy, repeat,
        matches.logged_at AS stored_at, matches.tags AS stored_tags
    FROM matches
    JOIN distinct_rows AS staged USING (row)
    WHERE (staged.logged_at IS NOT NULL AND matches.logged_at IS NULL)
        OR NOT list_has_all(map_entries(matches.tags), map_entries(staged.tags))
    ORDER BY row
) TO $changes (FORMAT parquet)
