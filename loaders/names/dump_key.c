#include "loaders/names/dump_key.h"

#include "loaders/base/number.h"
#include "loaders/names/tags.h"

const char *td_direction_word(td_direction direction) {
    static const char *const words[] = {"forward", "backward", "parameters_grad", "debug",
                                        "unknown"};
    return words[direction];
}

static td_direction direction_of(td_text part) {
    td_direction direction = TD_FORWARD;
    while (direction < TD_NO_DIRECTION && !td_text_is(part, td_direction_word(direction)))
        direction++;
    return direction;
}

/* The last direction word in the key decides, since a module may be called "backward" or
 * "debug". */
td_direction td_dump_key_direction(td_text key) {
    for (;;) {
        td_text part = td_text_take_last(&key, '.');
        if (!key.data) return TD_NO_DIRECTION;
        if (direction_of(part) != TD_NO_DIRECTION) return direction_of(part);
    }
}

bool td_dump_key_is_module(td_text key) {
    return td_is_module_word(td_text_take_first(&key, '.'));
}

int64_t td_cut_call_number(td_text *name) {
    td_text rest = *name;
    int64_t call = 0;
    if (!td_parse_digits(td_text_take_last(&rest, '.'), &call) || !rest.data) return 0;
    *name = rest;
    return call;
}

int64_t td_dump_key_stem(td_text key, td_direction direction, td_buffer *stem) {
    if (direction == TD_PARAMETERS_GRAD) td_cut_call_number(&key);
    td_text word = td_text_of(td_direction_word(direction));
    stem->size = 0;
    td_buffer_add(stem, td_text_take_first(&key, '.'));
    while (key.data) {
        td_text part = td_text_take_first(&key, '.');
        /* The name that a user gave to a debug value may hold the word too. */
        bool is_direction = td_text_equal(part, word) && (direction != TD_DEBUG || !key.data);
        if (is_direction) continue;
        td_buffer_add_char(stem, '.');
        td_buffer_add(stem, part);
    }

    td_text name = td_buffer_text(stem);
    int64_t call = td_cut_call_number(&name);
    stem->size = name.size;
    return call;
}
