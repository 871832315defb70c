-- Each makes the span of the name ?1 include ?2. An empty span ends before it begins.

-- name: widen_item
UPDATE main.items
SET first_target = iif(first_target > last_target, ?2, min(first_target, ?2)),
    last_target = iif(first_target > last_target, ?2, max(last_target, ?2))
WHERE item_id = ?1 AND ?2 NOT BETWEEN first_target AND last_target

-- name: widen_key
UPDATE main.texts
SET first_seq = iif(first_seq > last_seq, ?2, min(first_seq, ?2)),
    last_seq = iif(first_seq > last_seq, ?2, max(last_seq, ?2))
WHERE text_id = ?1 AND ?2 NOT BETWEEN first_seq AND last_seq
