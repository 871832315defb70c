#include "loaders/names/mapping.h"

#include "loaders/read/json/json.h"

int td_mapping_add(td_mapping *mapping, td_text old, td_text replacement, td_error *err) {
    if (old.size == 0) return td_fail(err, TD_DAMAGED, "the text to replace must not be empty");
    if (!replacement.data)
        return td_fail(err, TD_DAMAGED, "the replacement of \"%.*s\" must be a string",
                       TD_QUOTE(old));
    td_text *kept = td_map_put(&mapping->pairs, old, sizeof *kept);
    if (!kept || !td_arena_keep(&mapping->pairs.arena, &replacement)) return SQLITE_NOMEM;
    *kept = replacement;
    return SQLITE_OK;
}

static int add_member(void *mapping, td_json *json, const td_json_value *member) {
    td_text replacement = member->type == TD_JSON_STRING ? member->text : TD_NO_TEXT;
    int rc = td_mapping_add(mapping, member->key, replacement, json->err);
    if (rc != SQLITE_OK) json->err->offset = json->record_offset;
    return rc;
}

int td_mapping_read(td_mapping *mapping, const char *path, td_error *err) {
    int rc = td_json_read_members(path, NULL, add_member, mapping, err);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(err, path);
    return rc;
}

void td_mapping_free(td_mapping *mapping) {
    td_map_free(&mapping->pairs);
}

int td_rename(td_renamer *renamer, td_text *name, td_text old, td_text replacement) {
    td_text rest = *name;
    const char *found = td_text_find(rest, old);
    if (!found) return SQLITE_OK;

    td_buffer out = renamer->spare; /* `name` may lie in the other one */
    out.size = 0;
    for (; found; found = td_text_find(rest, old)) {
        td_buffer_add(&out, td_text_between(rest.data, found));
        td_buffer_add(&out, replacement);
        rest = td_text_between(found + old.size, td_text_end(rest));
    }
    td_buffer_add(&out, rest);
    *renamer = (td_renamer){.result = out, .spare = renamer->result};
    *name = td_buffer_text(&out);
    return td_buffer_status(&out);
}

int td_mapping_apply(const td_mapping *mapping, td_renamer *renamer, td_text *name) {
    int rc = SQLITE_OK;
    for (const td_text *pair = td_map_first(&mapping->pairs); pair && rc == SQLITE_OK;
         pair = td_map_next(pair))
        rc = td_rename(renamer, name, td_map_key(pair), *pair);
    return rc;
}

void td_renamer_free(td_renamer *renamer) {
    td_buffer_free(&renamer->result);
    td_buffer_free(&renamer->spare);
}
