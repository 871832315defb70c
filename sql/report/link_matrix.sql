-- name: link_matrix
-- Communication matrix
-- What each rank (down) sent to each other (across). A cell has the rate of its slowest link.
WITH links AS (
    SELECT src_rank, dst_rank, total(bytes) AS bytes, total(transit_ns) AS transit_ns
    FROM main.comm_matrix WHERE src_rank <> dst_rank AND {chosen} GROUP BY src_rank, dst_rank
)
SELECT src_rank / {rank_width} * {rank_width} AS src_rank,
       dst_rank / {rank_width} * {rank_width} AS dst_rank,
       sum(bytes) / 1e6 AS megabytes, min(bytes / transit_ns) AS gb_per_s
FROM links GROUP BY 1, 2 ORDER BY 1, 2;
