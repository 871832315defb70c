-- What trend_hangs reads, and the columns that it gives.

-- name: hang_columns
CREATE TABLE x (
    rank        INTEGER,
    cause       TEXT,
    comm_group  TEXT,
    description TEXT,
    seq         INTEGER,
    op          TEXT,
    sizes       TEXT,
    source_line TEXT,
    own_op      TEXT,
    own_sizes   TEXT,
    own_line    TEXT,
    waiter      INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (rank, arg_options)
) WITHOUT ROWID

-- name: hang_ranks
SELECT rank FROM main.coverage WHERE kind = TD_KIND_FLIGHT_RECORDER

-- name: hang_filtered
SELECT count(*) FROM main.sources WHERE format = 'flight_recorder' AND status = 'filtered'

-- name: hang_groups
SELECT comm_group, description, text
FROM (SELECT DISTINCT comm_group, description, members_id FROM main.flight_groups)
JOIN main.texts ON text_id = members_id

-- name: hang_entries
-- The newest come first. gloo has no states, and retires an operation also when it fails.
SELECT rank, record_id, comm_group, pg_id, seq, p2p_seq, op, peer_position,
       iif(backend = 'gloo', retired, state = 'completed'), backend = 'gloo'
FROM main.flight_entries ORDER BY rank DESC, record_id DESC

-- name: hang_enqueued
SELECT last_enqueued FROM main.flight_status WHERE rank = ?1 AND pg_id = ?2

-- name: hang_call
-- What the members of a collective must agree on. Some collectives have other sizes on each rank
-- by design, and any may have another shape with as many elements.
SELECT record_id, op || ' ' ||
       iif(op IN ('gather', 'scatter', 'coalesced') OR op GLOB '*all*to*all*' OR op GLOB '*sparse*'
           OR op GLOB '*barrier*' OR op GLOB '*_oop', '', printf('%d %s', elements, input_dtypes))
FROM main.flight_entries
WHERE rank = ?1 AND comm_group = ?2 AND seq = ?3 AND peer_position ISNULL AND record_id <= ?4
ORDER BY record_id DESC LIMIT 1

-- name: hang_entry
SELECT op, input_sizes || ' ' || input_dtypes, source_line, iif(peer_position ISNULL, seq, p2p_seq)
FROM main.flight_entries WHERE rank = ?1 AND record_id = ?2
