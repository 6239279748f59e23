-- Views must also work in DuckDB 1.2 and later, which cannot run a stored call of the function "if".
CREATE SCHEMA stored;

-- DuckDB keeps its scratch folder beside the open file, which tells a view where the home is today.
-- Where it does not, as under ATTACH, the home is where it was when these views were built.
CREATE MACRO stored.home() AS CASE
    WHEN ends_with(current_setting('temp_directory'), '/warehouse.duckdb.tmp')
    THEN left(current_setting('temp_directory'), -length('warehouse.duckdb.tmp'))
    ELSE {home}
END;

-- The files that were live when the query began. One that is far behind the manifest takes the latest.
CREATE VIEW stored.live_files AS
WITH manifest AS (
    SELECT
        from_json(content -> 'parts', '[{{"table":"VARCHAR","file":"VARCHAR","since":"DOUBLE","until":"DOUBLE"}}]') AS parts,
        (content ->> 'committed_at')::DOUBLE AS committed_at,
        epoch_us(now()) / 1e6 AS began
    FROM read_text(regexp_replace(stored.home(), '([*?\[])', '[\1]', 'g') || 'manifest.json')
), files AS (
    SELECT unnest(parts) AS part, CASE WHEN committed_at > began + 20 THEN committed_at ELSE began END AS moment
    FROM manifest
)
SELECT part."table" AS table_name, stored.home() || 'tables/' || part."table" || '/' || part.file AS path
FROM files
WHERE part.since <= moment AND (part.until IS NULL OR moment < part.until);
