-- A file whose path gives no rank is listed by every shard, each with the rows of its own ranks.
WITH listed AS (
    SELECT *, row_number() OVER (PARTITION BY path ORDER BY status = 'filtered', rank NULLS LAST) AS nth,
           sum(rows) OVER file AS all_rows,
           if(min(rank) OVER file = max(rank) OVER file, rank, NULL) AS only_rank
    FROM {sources}
    WINDOW file AS (PARTITION BY path)
)
SELECT path, format, only_rank AS rank, all_rows AS rows,
       * EXCEPT (path, format, rank, rows, nth, all_rows, only_rank)
FROM listed WHERE nth = 1
