-- Each column is a blank in the queries about profiles. There is no row if there is no profile.

-- name: profile_plan
WITH covered AS MATERIALIZED (
    SELECT DISTINCT rank, step FROM main.coverage
    WHERE kind = TD_KIND_PROFILE AND rows > 0 AND {chosen}
),
ranks AS MATERIALIZED (  -- links may lead to ranks that were not loaded
    SELECT rank FROM covered
    UNION SELECT src_rank FROM main.comm_matrix WHERE src_rank NOTNULL AND {chosen}
    UNION SELECT dst_rank FROM main.comm_matrix WHERE dst_rank NOTNULL AND {chosen}
),
-- Work outside any step is drawn only where there is no other.
steps AS MATERIALIZED (
    SELECT DISTINCT step FROM covered WHERE step >= (SELECT min(max(step), 0) FROM covered)
),
-- A map has at most 64 rows of ranks and 100 columns of steps.
rank_widths (width) AS (
    SELECT 1 UNION ALL
    SELECT width * 2 FROM rank_widths WHERE (SELECT count(DISTINCT rank / width) FROM ranks) > 64
),
step_widths (width) AS (
    SELECT 1 UNION ALL
    SELECT iif(width GLOB '2*', width / 2 * 5, width * 2) FROM step_widths
    WHERE (SELECT count(DISTINCT step / width) FROM steps) > 100
),
-- The page looks into the rank and step of a finding, or else the idlest rank of a typical step.
lengths AS (
    SELECT step, row_number() OVER (ORDER BY max(stage_ns + bubble_ns), step) AS place
    FROM steps LEFT JOIN main.step_breakdown USING (step) GROUP BY step
),
examined AS MATERIALIZED (
    SELECT step FROM lengths
    ORDER BY step IS {step} DESC, abs(2 * place - 1 - (SELECT count(*) FROM steps)), step DESC
    LIMIT 1
)
SELECT step, (SELECT min(step) FROM steps) AS first_step,
       (SELECT rank FROM covered LEFT JOIN main.step_breakdown USING (rank, step)
        WHERE step = (SELECT step FROM examined)
        ORDER BY rank IS {rank} DESC, free_ns DESC, rank) AS rank,
       (SELECT max(width) FROM rank_widths) AS rank_width,
       (SELECT max(width) FROM step_widths) AS step_width,
       (SELECT rank FROM main.memory_samples WHERE record = 'allocator' AND {chosen}
        ORDER BY allocated_bytes DESC, rank LIMIT 1) AS memory_rank
FROM examined;
