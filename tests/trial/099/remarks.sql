-- A trial format, with one of each change that a format may make.

-- name: trial_format
CREATE TABLE remarks (
    rank INTEGER NOT NULL,
    step INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX main.remarks_by_step ON remarks (step);

ALTER TABLE main.sources ADD COLUMN encoding TEXT DEFAULT 'utf-8';

CREATE VIEW remarked_steps AS
SELECT r.rank, r.step, m.text FROM rank_steps AS r LEFT JOIN remarks AS m USING (rank, step);

DROP VIEW IF EXISTS main.load_warnings;
CREATE VIEW load_warnings AS
SELECT s.path, w.byte_offset, w.kind, w.count, w.message, s.encoding
FROM source_warnings AS w
JOIN sources AS s USING (source_id);
