-- trend_slow_ranks([options]): the ranks that make others wait at collectives, the likeliest first.
--
-- The ranks of a collective leave it together, so the one that spent the least time in it came
-- last, and the others waited for the difference. That needs no common clock. A rank is late by as
-- much as it waited less than its peers. What its kernels do not explain of that was idle time, and
-- so its host's. A rank with a slow link is not late, but takes longer to transfer.
--
-- threshold {least_ranks_for_jitter} = 4
--     Among fewer, the spread of the durations is the delay itself.
-- threshold {slow_link_ratio} = 1.5

-- name: slow_ranks_columns
CREATE TABLE x (
    rank      INTEGER,
    score     REAL,    -- delay_ns as a share of the rank's step time
    delay_ns  INTEGER, -- what it cost the typical rank, over all steps
    evidence  TEXT,
    cause     TEXT,    -- compute, host or link
    step      INTEGER, -- in which it was latest
    certainty REAL,    -- the delay over what the ranks' jitter explains; NULL below four ranks
    arg_options HIDDEN,
    PRIMARY KEY (rank, arg_options)
) WITHOUT ROWID

-- name: slow_ranks
WITH
-- The nth call of a name in a group and step is one collective, if all ranks made as many.
calls AS (
    SELECT rank, step, comm_group, name, dur_ns, transit_ns,
           row_number() OVER (alike ORDER BY start_ns) AS nth, count(*) OVER alike AS calls
    FROM main.comm_ops
    WHERE dur_ns NOTNULL AND op_type NOT LIKE '%send%' AND op_type NOT LIKE '%recv%'
      AND op_type NOT LIKE '%receive%'
    WINDOW alike AS (PARTITION BY rank, step, comm_group, name)
),
members AS (
    SELECT rank, step, comm_group, count(*) OVER collective AS ranks,
           dur_ns - min(dur_ns) OVER collective AS wait_ns,
           dur_ns = min(dur_ns) OVER collective AND dur_ns < max(dur_ns) OVER collective AS is_last,
           1.4826 * trend_mad(dur_ns) OVER collective AS jitter_ns,
           transit_ns - trend_median(transit_ns) OVER collective AS transfer_ns
    FROM calls WINDOW collective AS (PARTITION BY step, comm_group, name, calls, nth)
),
-- A rank that waited in one group is late in the next, so its waits in all groups count together.
memberships AS (
    SELECT rank, step, comm_group, count(*) AS collectives, sum(is_last) AS lasts,
           total(total(wait_ns)) OVER (PARTITION BY rank, step) AS wait_ns,
           trend_l2(jitter_ns) FILTER (WHERE ranks >= {least_ranks_for_jitter}) AS jitter_ns,
           sum(transfer_ns) AS transfer_ns
    FROM members WHERE ranks > 1 GROUP BY rank, step, comm_group
),
-- Of two ranks, each is measured against the other, which is twice as far as their median.
lateness AS (
    SELECT *, (trend_median(wait_ns) OVER peers - wait_ns)
              * iif(count(*) OVER peers = 2, 2, 1) AS late_ns
    FROM memberships WINDOW peers AS (PARTITION BY step, comm_group)
),
steps AS (
    SELECT rank, step, sum(collectives) AS collectives, sum(lasts) AS lasts,
           avg(late_ns) AS late_ns, trend_l2(jitter_ns) AS jitter_ns,
           sum(transfer_ns) AS transfer_ns
    FROM lateness GROUP BY rank, step
),
delayers AS (
    SELECT rank, step, max(late_ns), -- the step is that of this maximum
           sum(collectives) AS collectives, sum(lasts) AS lasts, total(late_ns) AS late_ns,
           max(trend_l2(jitter_ns), 1) AS jitter_ns, sum(transfer_ns) AS transfer_ns
    FROM steps GROUP BY rank
),
-- The work that belongs to no step may lie on both sides of the steps, and span them all.
breakdown AS (
    SELECT rank, step, total(computing_ns) AS computing_ns, total(stage_ns + bubble_ns) AS span_ns
    FROM main.step_breakdown
    WHERE step >= 0 OR rank NOT IN (SELECT rank FROM main.step_breakdown WHERE step >= 0)
    GROUP BY rank, step
),
surplus AS (
    SELECT rank, total(span_ns) AS span_ns, total(longer_ns) AS longer_ns,
           total(compute_ns) AS compute_ns
    FROM (SELECT rank, span_ns, span_ns - trend_median(span_ns) OVER peers AS longer_ns,
                 (computing_ns - trend_median(computing_ns) OVER peers)
                 * iif(count(*) OVER peers = 2, 2, 1) AS compute_ns
          FROM breakdown WINDOW peers AS (PARTITION BY step))
    GROUP BY rank
),
links AS (
    SELECT rank, src_rank, dst_rank, transport,
           total(bytes) AS bytes, total(transit_ns) AS transit_ns
    FROM main.comm_matrix WHERE src_position <> dst_position AND bytes > 0 AND transit_ns > 0
    GROUP BY rank, comm_group, src_position, dst_position, transport
),
slowest_links AS (
    SELECT rank, max(transit_ns - bytes / usual) AS link_ns,
           printf('; the %s link from %s to %s carried %.3g GB/s, where %.3g is typical', transport,
                  ifnull(src_rank, '?'), ifnull(dst_rank, '?'), bytes / transit_ns, usual) AS link
    FROM (SELECT *, trend_median(bytes / transit_ns) OVER (PARTITION BY transport) AS usual
          FROM links)
    WHERE bytes / transit_ns < usual / {slow_link_ratio} GROUP BY rank
),
kernel_totals AS (
    SELECT rank, op_type, sum(total_ns) AS total_ns
    FROM main.event_totals JOIN main.event_types USING (type_id)
    WHERE kind = 'kernel' GROUP BY rank, op_type
),
slowest_kernels AS (
    SELECT rank, max(total_ns - usual), printf(', most of all %s', op_type) AS kernel
    FROM (SELECT *, trend_median(total_ns) OVER (PARTITION BY op_type) AS usual FROM kernel_totals)
    WHERE total_ns > usual GROUP BY rank
),
-- Without transfer times, a link shows as collectives that alone make a rank's steps longer.
ranks AS (
    SELECT *, max(ifnull(transfer_ns, min(-late_ns, longer_ns)), ifnull(link_ns, 0)) AS slow_ns
    FROM delayers JOIN surplus USING (rank)
    LEFT JOIN slowest_links USING (rank) LEFT JOIN slowest_kernels USING (rank)
),
delays AS (
    SELECT *, max(late_ns, slow_ns) AS delay_ns,
           CASE WHEN slow_ns > late_ns THEN 'link' WHEN compute_ns >= late_ns / 2 THEN 'compute'
                ELSE 'host' END AS cause
    FROM ranks
)
SELECT rank, delay_ns / span_ns AS score, CAST(delay_ns AS INTEGER),
       cause || ': ' || iif(cause = 'link',
           printf('its transfers took %.3f ms longer than usual%s', delay_ns / 1e6, link),
           printf('it was last to reach %d of %d collectives, by %.3f ms in all; ',
                  lasts, collectives, delay_ns / 1e6)
           || iif(cause = 'compute',
                  printf('its kernels ran %.3f ms longer%s', compute_ns / 1e6, kernel),
                  printf('its device stood idle for %.3f ms of that',
                         (late_ns - max(compute_ns, 0)) / 1e6))),
       cause, step, delay_ns / jitter_ns
FROM delays WHERE delay_ns >= 1
ORDER BY delay_ns DESC, rank
