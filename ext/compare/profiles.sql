-- name: summarize_profiles
-- The split of the step and the largest changes of each kind, and whether both sides have any work.
-- ?1 is the options.
WITH compared AS MATERIALIZED (
    SELECT *, row_number() OVER () AS place
    FROM trend_profile_compare('main', 'other', json_remove(?1, '$.threads'))
),
ranked AS (SELECT *, row_number() OVER (PARTITION BY kind ORDER BY place) AS size FROM compared)
SELECT json_group_array(json_object(
           'kind', kind, 'name', name, 'target_count', target_count, 'golden_count', golden_count,
           'target_ns', target_ns, 'golden_ns', golden_ns, 'delta_ns', delta_ns, 'change', change)),
       max(target_count) > 0 AND max(golden_count) > 0
FROM (SELECT * FROM ranked WHERE size <= 20 ORDER BY place)
