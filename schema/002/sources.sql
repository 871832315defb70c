-- name: format_2_sources
-- The format of the trenddb that read the file. A later one reads it again, to mend misreadings.
ALTER TABLE main.sources ADD COLUMN read_in_format INTEGER NOT NULL DEFAULT 1;
