-- Views must also work in DuckDB 1.2 and later, which cannot run a stored call of the function "if".
CREATE SCHEMA stored;

-- This empty schema tells copies of this file from any other database that a client has open.
CREATE SCHEMA {mark};

-- DuckDB keeps its scratch folder beside the open file, which tells a view where the home is today.
-- Where it does not, as under ATTACH, the home is where it was when these views were built.
CREATE MACRO stored.home() AS CASE
    WHEN ends_with(current_setting('temp_directory'), '/warehouse.duckdb.tmp')
    THEN left(current_setting('temp_directory'), -length('warehouse.duckdb.tmp'))
    ELSE {home}
END;

CREATE MACRO stored.pattern(place) AS regexp_replace(stored.home(), '([*?\[])', '[\1]', 'g') || place;

-- The manifest, unless this file is not in the home that it would read.
CREATE VIEW stored.manifest AS
SELECT CASE
    WHEN EXISTS (
        FROM duckdb_schemas() JOIN duckdb_databases() USING (database_name)
        WHERE schema_name = '{mark}'
            AND NOT (starts_with(path, stored.home() || 'warehouse') OR starts_with(path, stored.home() || 'views/'))
    )
    THEN error(
        'These views would read ' || stored.home() || ', which is not where their file is. Open the file '
        || 'itself; or run `explain-eval sql` on its home once, and ATTACH it by its full path to an '
        || 'in-memory database.'
    )
    ELSE content
END AS content
FROM read_text(stored.pattern('manifest.json'));
