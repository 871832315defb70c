-- trend_diagnose([options]): what is wrong with a run, the most important first.
--
-- One fault is one finding. A row of `causes` says that an error or warning of one kind explains
-- the findings of another kind, on any rank, from some steps before it to some steps after it. The
-- cause then takes them in: it keeps its own kind, place and query, tells them in order of time, and
-- gets the gravest severity and the greatest weight among them. A finding that is explained takes
-- in no others, so list a cause with its indirect effects too.
--
-- A `symptom` is what the logged curves show, and names no tensor or rank. Any finding that does,
-- at about the same steps, explains it. The symptom is told first, since the user saw it first.
--
-- threshold {logging_lag} = 2
--     Trainers count steps from 0 or from 1, and a logged loss is that of the weights before the step.
-- threshold {rest_of_run} = 9e999
-- threshold {near} = 16
--     The onset of a slow change is uncertain, and a jump stands out until its baseline has caught up.
-- threshold {effects_told} = 2
--     The others are counted.

-- name: diagnose_columns
CREATE TABLE x (
    severity TEXT,    -- error: the run is broken; warning: look at it; info: it may be normal
    kind     TEXT,
    rank     INTEGER, -- NULL where it concerns no single rank, or step
    step     INTEGER,
    subject  TEXT,
    message  TEXT,
    query    TEXT,    -- shows the evidence, and needs no extension
    arg_options HIDDEN,
    PRIMARY KEY (kind, message, query, arg_options)
) WITHOUT ROWID

-- name: diagnose
WITH
symptoms (symptom, area) AS (
    VALUES ('loss_nan', 'nan'), ('loss_spike', 'values'), ('loss_divergence', 'values'),
           ('restart_jump', 'values'), ('loss_scale_collapse', 'values'),
           ('stall', 'time'), ('slowdown', 'time')
),
locators (locator, area) AS (
    VALUES ('nonfinite', 'nan'), ('spike', 'values'), ('drift', 'values'), ('odd_rank', 'values'),
           ('rank_outlier', 'values'), ('replicas_differ', 'values'), ('optimizer_reset', 'values'),
           ('slow_rank', 'time')
),
causes (cause_kind, effect_kind, steps_before, steps_after) AS (
    SELECT locator, symptom, iif(symptom IN ('slowdown', 'loss_divergence'), {near}, {logging_lag}),
           iif(symptom IN ('loss_nan', 'loss_divergence'), {rest_of_run}, {near})
    FROM symptoms JOIN locators USING (area)
    UNION ALL
    VALUES
    -- Once replicas have parted, or the optimizer has gone wrong, anything may follow.
    ('replicas_differ', 'rank_outlier', 0, {rest_of_run}),
    ('replicas_differ', 'odd_rank', 0, {rest_of_run}),
    ('replicas_differ', 'drift', 0, {rest_of_run}),
    ('replicas_differ', 'spike', 0, {near}),
    ('replicas_differ', 'weight_stuck', 1, 1),
    ('optimizer_reset', 'spike', 1, {near}),
    ('gradient_stopped', 'drift', {near}, {near}),
    ('odd_rank', 'rank_outlier', {near}, {rest_of_run}),
    ('odd_rank', 'drift', {near}, {near}),
    ('odd_rank', 'spike', 1, {near}),
    ('loss_divergence', 'loss_nan', 0, {rest_of_run}),
    ('loss_divergence', 'loss_scale_collapse', {near}, {rest_of_run}),
    -- A model whose values have run away is unstable from then on.
    ('drift', 'rank_outlier', 0, {near}),
    ('drift', 'spike', 0, {rest_of_run}),
    ('drift', 'float16_overflow', 0, {rest_of_run})
),
numbered AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY step, weight DESC, kind, rank, message) AS id,
           CASE severity WHEN 'error' THEN 2 WHEN 'warning' THEN 1 ELSE 0 END AS gravity
    FROM trend_raw_findings({scope})
),
-- For each row of `causes`: its causes at their steps, and its effects at the first step in which a
-- cause may lie. An effect then need only look at the next cause, however many there are.
timeline AS MATERIALIZED (
    SELECT cause_kind, effect_kind, id, 1 AS is_cause, step, NULL AS last_step
    FROM causes CROSS JOIN numbered ON kind = cause_kind AND gravity > 0
    UNION ALL
    SELECT cause_kind, effect_kind, id, 0, step - steps_after, step + steps_before
    FROM causes CROSS JOIN numbered ON kind = effect_kind
),
explained AS MATERIALIZED (
    SELECT id
    FROM (SELECT *, min(step) FILTER (WHERE is_cause) OVER later AS cause_step FROM timeline
          WINDOW later AS (PARTITION BY cause_kind, effect_kind ORDER BY step DESC))
    WHERE cause_step <= last_step
),
leaders AS MATERIALIZED (
    SELECT id, min(cause_id) AS leader
    FROM (SELECT *, min(step) FILTER (WHERE is_cause) OVER later AS cause_step,
                 min(id) FILTER (WHERE is_cause) OVER later AS cause_id
          FROM timeline WHERE NOT (is_cause AND id IN explained)
          WINDOW later AS (PARTITION BY cause_kind, effect_kind ORDER BY step DESC))
    WHERE cause_step <= last_step GROUP BY id
),
members AS (
    SELECT *, ifnull(leader, id) AS story, leader NOTNULL AND symptom NOTNULL AS is_symptom,
           row_number() OVER (PARTITION BY leader ORDER BY symptom ISNULL, gravity DESC, id)
           AS importance
    FROM numbered LEFT JOIN leaders USING (id) LEFT JOIN symptoms ON symptom = kind
),
stories AS (
    SELECT *, max(gravity) OVER whole AS story_gravity, max(weight) OVER whole AS story_weight,
           count(*) OVER whole - 1 - {effects_told} AS untold,
           group_concat(message, ' ')
               FILTER (WHERE is_symptom AND importance <= {effects_told}) OVER whole AS seen,
           group_concat(printf(' At step %d: %s', step, message), '')
               FILTER (WHERE leader NOTNULL AND NOT is_symptom AND importance <= {effects_told})
               OVER whole AS effects
    FROM members
    WINDOW whole AS (PARTITION BY story ORDER BY id
                     ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT CASE story_gravity WHEN 2 THEN 'error' WHEN 1 THEN 'warning' ELSE 'info' END,
       kind, rank, step, subject,
       iif(seen ISNULL, '', printf('%s It began in step %d%s: ', seen, step,
                                   ifnull(' on rank ' || rank, '')))
       || message || ifnull(effects, '')
       || iif(untold > 0, printf(' %d more of its effects are left out.', untold), ''),
       query
FROM stories WHERE leader ISNULL
ORDER BY story_gravity DESC, story_weight DESC, kind, rank, step, message
