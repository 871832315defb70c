-- The ranks that hold the job up. A job hangs once, so they are one finding, told by the first.
--
-- threshold {listed_ranks} = 8
--     These are the ranks of one host. The message counts any further ones.

-- name: hang_findings
hangs AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY cause = 'stalled', rank) AS place,
           printf('%s #%d of group %s%s', op, seq, comm_group,
                  ifnull(' (' || nullif(description, '') || ')', '')) AS awaited
    FROM trend_hangs({scope})
),
other_hung_ranks AS (
    SELECT count(*) AS others,
           group_concat(rank, ', ') FILTER (WHERE place <= {listed_ranks}) AS listed
    FROM hangs WHERE place > 1
),
hang_findings AS (
    SELECT 'error', 'hang', rank, NULL, op, 0,
           printf('The job hangs in %s: rank %d ', awaited, rank)
           || CASE cause
              WHEN 'absent' THEN iif(op IN ('send', 'recv'),
                                     printf('never answered rank %d.', waiter), 'never entered it.')
              WHEN 'no dump' THEN 'left no dump, and may have died.'
              WHEN 'other op' THEN printf('called %s instead.', own_op)
              WHEN 'other sizes' THEN printf('gave it %s, not %s.', own_sizes, sizes)
              WHEN 'stalled' THEN printf('is still in an earlier %s that others finished.', own_op)
              ELSE printf('waits in another %s, which is a deadlock.', own_op) END
           || iif(others = 0, '', printf(' Also to blame: rank %s%s.', listed,
                  iif(others < {listed_ranks}, '',
                      printf(' and %d more', others + 1 - {listed_ranks}))))
           || ifnull(printf(' Rank %d called it from ', waiter) || source_line || '.', '')
           || ifnull(printf(' Rank %d was last at ', rank) || own_line || '.', ''),
           printf('SELECT rank, max(record_id) AS record_id, seq, op, input_sizes, state, retired,'
                  || ' source_line FROM flight_entries WHERE comm_group = %Q GROUP BY rank',
                  comm_group)
    FROM hangs, other_hung_ranks WHERE place = 1
)
