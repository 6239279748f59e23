-- The backdrop of the search plots, as JSON: [x, y, a name, places there] for a fixed sample of locations.
WITH sampled AS (
    SELECT x, y, left(min(name), 80) AS name, count(*) AS places, count(*) OVER () AS total
    FROM points
    WHERE insertion_order = 'original'
    GROUP BY x, y
    ORDER BY hash(x, y)
    LIMIT $most
)
SELECT to_json({total: coalesce(max(total), 0), shown: coalesce(list(json_array(x, y, name, places)), [])}) AS json
FROM sampled
