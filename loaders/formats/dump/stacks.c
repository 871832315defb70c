#include "loaders/formats/dump/stacks.h"

#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"

td_stacks td_stacks_make(size_t memory, td_error *err) {
    return (td_stacks){.numbers = td_spill_map_make(memory / 2, err),
                       .stacks = td_spill_map_make(memory / 2, err)};
}

static bool is_list_of_strings(const td_json_value *value) {
    TD_JSON_EACH (element, value)
        if (element->type != TD_JSON_STRING) return false;
    return value->type == TD_JSON_ARRAY;
}

/* A frame reads "File <path>, line <n>, in <function>, \n <source>". */
static bool frame_has(const td_json_value *frame, const char *text) {
    td_text rest = frame->text;
    return td_text_has(td_text_take_first(&rest, '\n'), text);
}

/* Newer dumps do not mark recomputation, but it runs inside autograd's backward. */
static bool shows_recomputation(const td_json_value *frames) {
    const td_json_value *end = frames + frames->span;
    TD_JSON_EACH (frame, frames) {
        if (frame_has(frame, ", in recompute_fn,") && frame_has(frame, "torch/utils/checkpoint.py"))
            return true;
        if (!frame_has(frame, ", in backward,")) continue;
        for (const td_json_value *outer = frame + 1; outer <= frame + 2 && outer < end; outer++)
            if (frame_has(outer, "torch/autograd/function.py")) return true;
    }
    return false;
}

static int add_stack(td_stacks *stacks, const td_json_value *frames) {
    stacks->number.size = 0;
    td_buffer_add_int(&stacks->number, stacks->count++);
    td_json_write_value(&stacks->frames, frames);
    if (stacks->number.failed || stacks->frames.failed) return SQLITE_NOMEM;
    int rc = td_spill_map_put(
        &stacks->stacks, td_buffer_text(&stacks->number),
        TD_TUPLE(td_txt(td_buffer_text(&stacks->frames)), td_int(shows_recomputation(frames))));
    td_buffer_clear(&stacks->frames);
    return rc;
}

static int give_latest_stack(td_stacks *stacks, td_text key) {
    return td_spill_map_put(&stacks->numbers, key,
                            TD_TUPLE(td_txt(td_buffer_text(&stacks->number))));
}

/* A member is `key: [frame, ...]`, or `number: [[key, ...], [frame, ...]]`. */
static int add_member(void *context, td_json *json, const td_json_value *member) {
    td_stacks *stacks = context;
    if (member->type == TD_JSON_NULL) return SQLITE_OK;
    if (is_list_of_strings(member)) {
        int rc = add_stack(stacks, member);
        return rc == SQLITE_OK ? give_latest_stack(stacks, member->key) : rc;
    }

    const td_json_value *keys = member + 1;
    const td_json_value *end = member + member->span;
    const td_json_value *frames = keys < end ? keys + keys->span : end;
    if (member->type != TD_JSON_ARRAY || frames == end || frames + frames->span != end ||
        !is_list_of_strings(keys) || !is_list_of_strings(frames))
        return td_json_reject(json, "\"%.*s\" is neither a list of frames nor [keys, frames]",
                              TD_QUOTE(member->key));
    int rc = add_stack(stacks, frames);
    TD_JSON_EACH (key, keys)
        if (rc == SQLITE_OK) rc = give_latest_stack(stacks, key->text);
    return rc;
}

int td_stacks_read(td_stacks *stacks, const char *path, td_meter *meter, td_error *err) {
    return td_json_read_members(path, meter, add_member, stacks, err);
}

int td_stacks_find(td_stacks *stacks, td_text key, td_stack *stack) {
    td_field number;
    td_field fields[2];
    *stack = (td_stack){0};
    int rc = td_spill_map_get(&stacks->numbers, key, &number, 1);
    if (rc == SQLITE_ROW)
        rc = td_spill_map_get(&stacks->stacks, number.text, fields, TD_COUNT(fields));
    if (rc != SQLITE_ROW) return td_done(rc);
    *stack = (td_stack){fields[0].text, fields[1].integer};
    return SQLITE_OK;
}

void td_stacks_drop_latest(td_stacks *stacks) {
    td_buffer_clear(&stacks->stacks.packed);
}

void td_stacks_free(td_stacks *stacks) {
    td_spill_map_free(&stacks->numbers);
    td_spill_map_free(&stacks->stacks);
    td_buffer_free(&stacks->number);
    td_buffer_free(&stacks->frames);
}
