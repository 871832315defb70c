-- name: link_matrix
-- What each rank sent to each other. A cell has the rate of its slowest link.
WITH links AS (
    SELECT src_rank, dst_rank, total(bytes) AS bytes, total(transit_ns) AS transit_ns
    FROM main.comm_matrix WHERE src_rank <> dst_rank AND {chosen} GROUP BY src_rank, dst_rank
)
SELECT min(src_rank) AS first_rank, max(src_rank) AS last_rank,
       min(dst_rank) AS first, max(dst_rank) AS last,
       sum(bytes) / 1e6 AS megabytes, min(bytes / transit_ns) AS gb_per_s,
       src_rank / {rank_width} AS row, dst_rank / {rank_width} AS "column"
FROM links GROUP BY row, "column" ORDER BY row, "column";
