-- A link's ends are positions in its group, whose members may be in other shards. The rule is that
-- of find_global_ranks in loaders/store/derive/profile.sql, here in Spark's dialect.
WITH shown AS (
    SELECT comm_group, rank AS member_rank,
           ifnull(min(src_position) FILTER (WHERE src_position = dst_position),
                  if(min(src_position) = max(src_position), min(src_position), NULL)) AS position
    FROM {comm_matrix} GROUP BY comm_group, rank
), members AS (
    SELECT comm_group, position, min_by(member_rank, (trust, member_rank)) AS member_rank
    FROM (SELECT comm_group, position, member_rank, 1 AS trust FROM {group_members}
          UNION ALL
          SELECT comm_group, position, member_rank, 2 FROM shown WHERE position IS NOT NULL)
    GROUP BY comm_group, position
), subgroups AS (
    SELECT DISTINCT comm_group FROM members WHERE position <> member_rank
)
SELECT x.rank, x.step, x.comm_group,
       ifnull(s.member_rank, if(g.comm_group IS NULL, x.src_position, NULL)) AS src_rank,
       ifnull(d.member_rank, if(g.comm_group IS NULL, x.dst_position, NULL)) AS dst_rank,
       x.* EXCEPT (rank, step, comm_group, src_rank, dst_rank)
FROM {comm_matrix} AS x
LEFT JOIN members AS s ON s.comm_group <=> x.comm_group AND s.position = x.src_position
LEFT JOIN members AS d ON d.comm_group <=> x.comm_group AND d.position = x.dst_position
LEFT JOIN subgroups AS g ON g.comm_group = x.comm_group
