-- A stated cardinality keeps the planner from opening retired files, which may vanish at any time.
CREATE VIEW stored.{name} AS
SELECT * EXCLUDE (filename)
FROM read_parquet(
    regexp_replace(stored.home(), '([*?\[])', '[\1]', 'g') || 'tables/{name}/*.parquet',
    filename = true, hive_partitioning = false, explicit_cardinality = 100000
)
WHERE filename IN (SELECT path FROM stored.live_files WHERE table_name = '{name}');
