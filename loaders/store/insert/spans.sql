-- Each makes the span of the name ?1 include ?2.

-- name: widen_item
UPDATE main.items
SET first_target = min(ifnull(first_target, ?2), ?2), last_target = max(ifnull(last_target, ?2), ?2)
WHERE item_id = ?1 AND (?2 BETWEEN first_target AND last_target) IS NOT TRUE

-- name: widen_key
UPDATE main.texts
SET first_seq = min(ifnull(first_seq, ?2), ?2), last_seq = max(ifnull(last_seq, ?2), ?2)
WHERE text_id = ?1 AND (?2 BETWEEN first_seq AND last_seq) IS NOT TRUE
