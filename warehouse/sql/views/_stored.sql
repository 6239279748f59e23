-- The files that were live when the query began. DuckDB lists the folder then, and reads the manifest later.
CREATE VIEW stored.{name}_files AS
WITH manifest AS (
    SELECT
        from_json(content -> 'parts', '[{{"table":"VARCHAR","file":"VARCHAR","since":"DOUBLE","until":"DOUBLE"}}]') AS parts,
        (content ->> 'committed_at')::DOUBLE AS committed_at,
        (content -> 'complete_since' ->> '{name}')::DOUBLE AS complete_since,
        greatest(epoch_us(now()) / 1e6, getvariable('explain_eval_not_before')::DOUBLE) AS began,
        (SELECT list(parse_filename(file)) FROM glob(stored.pattern('tables/{name}/*.parquet'))) AS listed
    FROM stored.manifest
), chosen AS (
    SELECT
        [part FOR part IN parts IF part."table" = '{name}'] AS own, complete_since, listed,
        coalesce(getvariable('explain_eval_moment')::DOUBLE, CASE
            -- The latest files were there from the start, so the clock is slow or the transaction is old.
            WHEN committed_at > began + 20 AND list_has_all(listed, [part.file FOR part IN own IF part.until IS NULL])
            THEN committed_at
            ELSE began
        END) AS moment
    FROM manifest
), live AS (
    SELECT *, [part.file FOR part IN own IF part.since <= moment AND moment < coalesce(part.until, 'inf')] AS files
    FROM chosen
)
SELECT stored.home() || 'tables/{name}/' || unnest(CASE
    WHEN moment < complete_since
    THEN error('The table {name} has changed too much since this query began. Run it again.')
    WHEN NOT list_has_all(listed, files)
    THEN error('A file of ' || stored.home() || 'tables/{name} is missing. `explain-eval sql` on that home names it.')
    ELSE files
END) AS path
FROM live;

-- A stated cardinality keeps the planner from opening retired files, which may vanish at any time.
CREATE VIEW stored.{name} AS
SELECT * EXCLUDE (filename)
FROM read_parquet(
    stored.pattern('tables/{name}/*.parquet'),
    filename = true, hive_partitioning = false, explicit_cardinality = 100000
)
WHERE filename IN (FROM stored.{name}_files);
