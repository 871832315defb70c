-- Format 2, continued: what lets a write change a part of the file without going through the rest.

-- name: format_2_rewriting
-- One row per rank, step and metric that a monitor's file has lost to a later start of the job.
CREATE TABLE superseded_steps (
    source_id INTEGER NOT NULL,
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    metric_id INTEGER NOT NULL
);
CREATE INDEX main.superseded_steps_by_source ON superseded_steps (source_id);

CREATE INDEX main.sources_by_rank ON sources (rank);
CREATE INDEX main.counters_by_source ON counters (source_id);
CREATE INDEX main.allocations_by_source ON allocations (source_id);
CREATE INDEX main.reported_links_by_source ON reported_links (source_id);
CREATE INDEX main.group_members_by_source ON group_members (source_id);
CREATE INDEX main.step_breakdown_by_source ON step_breakdown (source_id);
CREATE INDEX main.comm_matrix_by_source ON comm_matrix (source_id);
CREATE INDEX main.op_stats_by_rank ON op_stats (rank);
CREATE INDEX main.api_stats_by_rank ON api_stats (rank);
