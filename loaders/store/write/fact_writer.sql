-- The dictionaries that events refer to.

-- name: find_type
SELECT type_id FROM main.event_types WHERE name = ?1 AND kind = ?2 AND op_type = ?3 AND category IS ?4
-- name: add_type
INSERT INTO main.event_types (name, kind, op_type, category) VALUES (?1, ?2, ?3, ?4)

-- name: find_lane
SELECT lane_id FROM main.lanes
WHERE process = ?1 AND thread = ?2 AND pid = ?3 AND tid = ?4 AND label IS ?5
-- name: add_lane
INSERT INTO main.lanes (process, thread, pid, tid, label) VALUES (?1, ?2, ?3, ?4, ?5)

-- name: next_event_id
SELECT ifnull(max(last_id), 0) + 1 FROM main.profiles
