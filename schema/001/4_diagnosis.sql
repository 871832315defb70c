-- Format 1, continued: what a diagnosis needs and gives.

-- name: format_1_diagnosis
-- The order in which a monitor's files first list the targets of each metric, which is the order of
-- execution. The ids of targets cannot tell it: the forward and the backward pass share them.
CREATE TABLE monitor_order (
    position  INTEGER PRIMARY KEY,
    target_id INTEGER NOT NULL REFERENCES monitoring_targets (target_id),
    metric_id INTEGER NOT NULL REFERENCES monitoring_metrics (metric_id),
    UNIQUE (target_id, metric_id)
);

-- The rows of trend_diagnose() when they were last saved. A load leaves them as they are.
CREATE TABLE findings (
    severity TEXT NOT NULL,
    kind     TEXT NOT NULL,
    rank     INTEGER,
    step     INTEGER,
    subject  TEXT,
    message  TEXT NOT NULL,
    query    TEXT NOT NULL,
    place    INTEGER PRIMARY KEY -- from 1, the most important first
);
