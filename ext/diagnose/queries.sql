-- What the analyses in C read, and the columns that they give.

-- name: nonfinite_columns
CREATE TABLE x (
    rank   INTEGER,
    step   INTEGER,
    seq    INTEGER,
    op     TEXT,
    name   TEXT,
    module TEXT,
    source TEXT,
    cause  TEXT,
    metric TEXT,
    place  INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: episode_columns
CREATE TABLE x (
    rank              INTEGER,
    step              INTEGER,
    seq               INTEGER,
    op                TEXT,
    name              TEXT,
    module            TEXT,
    source            TEXT,
    cause             TEXT,
    metric            TEXT,
    place             INTEGER,
    last_step         INTEGER,
    steps             INTEGER,
    nan_steps         INTEGER,
    ranks             INTEGER,
    follower          INTEGER,
    is_only_gradients INTEGER,
    is_over           INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: anomaly_columns
CREATE TABLE x (
    rank       INTEGER,
    step       INTEGER,
    metric     TEXT,
    target     TEXT,
    value      REAL,
    baseline   REAL,
    score      REAL,
    place      INTEGER,
    incident   INTEGER,
    is_origin  INTEGER,
    samples    INTEGER,
    name       TEXT,
    layer      TEXT,
    vpp_stage  INTEGER,
    micro_step INTEGER,
    target_id  INTEGER,
    highest    REAL,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: screening_columns
CREATE TABLE x (
    rank           INTEGER,
    step           INTEGER,
    metric         TEXT,
    target         TEXT,
    value          REAL,
    baseline       REAL,
    score          REAL,
    place          INTEGER,
    incident       INTEGER,
    is_origin      INTEGER,
    samples        INTEGER,
    name           TEXT,
    layer          TEXT,
    vpp_stage      INTEGER,
    micro_step     INTEGER,
    target_id      INTEGER,
    highest        REAL,
    kind           TEXT,
    model_norm     REAL,
    model_usual    REAL,
    model_lowest   REAL,
    model_previous REAL,
    model_first    REAL,
    model_last     REAL,
    model_typical  REAL,
    is_scaled      INTEGER,
    ranks          INTEGER,
    peers          INTEGER,
    steps          INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (kind, place, arg_options)
) WITHOUT ROWID

-- name: model_norm_columns
CREATE TABLE x (
    rank          INTEGER,
    step          INTEGER,
    metric        TEXT,
    norm          REAL,
    tensors       INTEGER,
    median_tensor REAL,
    usual         REAL,
    lowest        REAL,
    previous      REAL,
    number        INTEGER,
    steps         INTEGER,
    is_scaled     INTEGER,
    layout        INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (rank, step, metric, arg_options)
) WITHOUT ROWID

-- name: invariant_columns
CREATE TABLE x (
    rule       TEXT,
    rank       INTEGER,
    step       INTEGER,
    metric     TEXT,
    target     TEXT,
    ranks      INTEGER,
    peers      INTEGER,
    steps      INTEGER,
    vpp_stage  INTEGER,
    micro_step INTEGER,
    target_id  INTEGER,
    place      INTEGER,
    value      REAL,
    expected   REAL,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: site
SELECT m.metric_name, t.target_name, iif(d.seq ISNULL, t.target_name, i.name), i.layer, f.dtype,
       k.text, t.vpp_stage, t.micro_step, d.seq, coalesce(i.position, o.position, d.target_id)
FROM main.trend_data AS d
JOIN main.monitoring_metrics AS m USING (metric_id)
JOIN main.monitoring_targets AS t USING (target_id)
LEFT JOIN main.items AS i USING (item_id)
LEFT JOIN main.forms AS f USING (form_id)
LEFT JOIN main.monitor_order AS o USING (target_id, metric_id)
LEFT JOIN main.dump_entries AS e USING (rank, step, seq, source_id)
LEFT JOIN main.texts AS k ON k.text_id = e.key_id
WHERE d.rank = ?1 AND d.step = ?2 AND d.target_id = ?3 AND d.metric_id = ?4

-- name: monitored_row
SELECT item_id, form_id FROM main.trend_data
WHERE rank = ?1 AND step = ?2 AND target_id = ?3 AND metric_id = ?4 AND seq ISNULL

-- name: highest_metric
SELECT ifnull(max(metric_id), 0) FROM main.monitoring_metrics

-- name: metric_id
SELECT metric_id FROM main.monitoring_metrics WHERE metric_name = ?1

-- name: tensor_metrics
-- All but the profiles' and the curves.
SELECT metric_id, metric_name FROM main.monitoring_metrics
WHERE metric_name <> 'curve'
  AND metric_id NOT IN (SELECT metric_id FROM main.coverage WHERE kind = TD_KIND_PROFILE)

-- name: places_by_rank
SELECT rank, step, metric_id, kind IN TD_DUMPED FROM main.coverage
WHERE rank BETWEEN ?1 AND ?2 AND (step >= 0 OR kind NOT IN TD_MAY_LACK_STEP) ORDER BY rank, step

-- name: places_by_step
SELECT rank, step, metric_id, kind IN TD_DUMPED FROM main.coverage
WHERE rank BETWEEN ?1 AND ?2 AND (step >= 0 OR kind NOT IN TD_MAY_LACK_STEP) ORDER BY step, rank

-- name: next_rank
SELECT min(rank) FROM main.coverage WHERE rank > ?1

-- name: has_several_ranks
SELECT (SELECT min(rank) FROM main.coverage) < (SELECT max(rank) FROM main.coverage)

-- name: series_rows
-- It is given the column to take for the norm.
SELECT target_id, metric_id, form_id, has_nan, has_inf, seq, %s, max, min, mean
FROM main.trend_data WHERE rank = ?1 AND step = ?2 AND target_id >= ?3 ORDER BY target_id

-- name: target_name
SELECT target_name FROM main.monitoring_targets WHERE target_id = ?1

-- name: text_of_id
SELECT text FROM main.texts WHERE text_id = ?1

-- name: calls
SELECT seq, key_id, parent_id FROM main.dump_entries WHERE rank = ?1 AND step = ?2 AND seq >= 0

-- name: replicated_ranks
-- The ranks that have something to replicate.
SELECT count(DISTINCT rank) FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
WHERE metric_name IN ('param_origin', 'grad_reduced', 'param_updated')

-- name: highest_target
SELECT ifnull(max(target_id), 0) FROM main.monitoring_targets

-- name: has_metric
SELECT 1 FROM main.coverage WHERE rank = ?1 AND step = ?2 AND metric_id = ?3

-- name: nonfinite_steps
SELECT rank, step FROM main.coverage WHERE nan_rows + inf_rows > 0 AND kind <> TD_KIND_CURVE
UNION
SELECT rank, step FROM main.dump_entries WHERE is_nan
ORDER BY rank, step

-- name: surveyed_places
-- A dump's NaN may be an unwritten buffer, and an activation's infinity a mask.
-- The steps before the first such value tell nothing, so a healthy run has no row.
WITH flagged AS MATERIALIZED (SELECT DISTINCT step, rank FROM main.dump_entries WHERE is_nan),
onset (step) AS MATERIALIZED (
    SELECT min(step) FROM (SELECT step FROM main.coverage WHERE nan_rows + inf_rows > 0
                           UNION ALL
                           SELECT step FROM flagged)
),
places AS (
    SELECT step, rank, nan_rows + inf_rows > 0 AS is_flagged,
           kind = TD_KIND_MONITOR AND nan_rows > 0 AS has_monitored_nan,
           CASE WHEN metric_name = 'actv' THEN nan_rows > 0
                WHEN metric_name GLOB 'exp_avg*' OR metric_name GLOB 'param_*'
                THEN nan_rows + inf_rows > 0
                ELSE 0 END AS has_spoiled_state
    FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
    WHERE (SELECT step FROM onset) NOTNULL AND step >= (SELECT step FROM onset)
      AND (kind = TD_KIND_MONITOR OR kind IN TD_DUMPED)
    UNION ALL
    SELECT step, rank, 1, 0, 0 FROM flagged
)
SELECT step, rank, max(is_flagged), max(has_monitored_nan), max(has_spoiled_state)
FROM places GROUP BY step, rank ORDER BY step, rank

-- name: nonfinite_tensors
-- The task nan_check flags entries and records no statistics. Values saved for debugging come last.
WITH flagged AS (
    SELECT d.seq, d.source_id, m.metric_name AS metric, i.name, i.role, i.position, d.has_nan,
           d.max, d.min, d.form_id
    FROM main.trend_data AS d
    JOIN main.monitoring_metrics AS m USING (metric_id)
    JOIN main.items AS i USING (item_id)
    WHERE d.rank = ?1 AND d.step = ?2 AND (d.has_nan OR d.has_inf) AND d.seq NOTNULL
    UNION ALL
    SELECT seq, source_id, NULL, NULL, NULL, 1e9, 1, NULL, NULL, NULL
    FROM main.dump_entries WHERE rank = ?1 AND step = ?2 AND is_nan
)
SELECT seq, source_id, metric, name, role, has_nan, max, min, form_id
FROM flagged ORDER BY role IS 'debug', source_id, seq, position

-- name: entry_keys
SELECT op, parent FROM main.ops WHERE (rank, step, seq, source_id) = (?1, ?2, ?3, ?4)

-- name: source_line
-- Only a forward call has a stack.
SELECT trend_source(stack) FROM main.ops
WHERE rank = ?1 AND step = ?2
  AND op = replace(replace(?3, '.backward', '.forward'), '.parameters_grad', '.forward')

-- name: nonfinite_rows
-- The rows that belong to no dump entry. An activation with nothing worse than -inf is masked.
SELECT target_id, metric_id, has_nan
FROM main.trend_data JOIN main.monitoring_metrics USING (metric_id)
WHERE rank = ?1 AND step = ?2 AND seq ISNULL AND metric_name <> 'curve'
  AND (has_nan OR has_inf AND (max IS 9e999 OR metric_name NOT IN ('actv', 'forward', 'recompute')))
