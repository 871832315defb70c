-- name: format_2_sources
-- The format of the trenddb that read the file. A later one reads it again, to mend misreadings.
ALTER TABLE main.sources ADD COLUMN read_in_format INTEGER NOT NULL DEFAULT 1;
-- If it is not each of `ranks` in each of `steps` that is taken from the file, the ones that are:
-- "0:0-9;1-3:" is rank 0 in the steps 0 to 9, and the ranks 1 to 3 in all.
ALTER TABLE main.sources ADD COLUMN selection TEXT;
-- A digest of the file's first and last bytes, by which it is known in another place.
ALTER TABLE main.sources ADD COLUMN digest INTEGER;
