-- The dictionaries that rows and entries refer to.

-- name: find_item
SELECT item_id FROM main.items
WHERE name = ?1 AND role IS ?2 AND layer IS ?3 AND data_name IS ?4 AND position IS ?5
-- name: add_item
INSERT INTO main.items (name, role, layer, data_name, position) VALUES (?1, ?2, ?3, ?4, ?5)

-- name: find_form
SELECT form_id FROM main.forms
WHERE dtype IS ?1 AND shape IS ?2 AND type IS ?3 AND sharding IS ?4 AND requires_grad IS ?5
-- name: add_form
INSERT INTO main.forms (dtype, shape, type, sharding, requires_grad) VALUES (?1, ?2, ?3, ?4, ?5)

-- name: find_text
SELECT text_id FROM main.texts WHERE text = ?1
-- name: add_text
INSERT INTO main.texts (text) VALUES (?1)
