#include "loaders/names/tags.h"

#include <stdlib.h>

bool td_is_module_word(td_text part) {
    return td_text_is(part, "Module") || td_text_is(part, "Cell");
}

static void add(td_tags *tags, td_text name, const char *category) {
    if (TD_RESERVE(tags->items, tags->capacity, tags->count + 1))
        tags->items[tags->count++] = (td_tag){name, category};
    else
        tags->failed = true;
}

/* From the start of `first`, or of `last` if there is no `first`, to the end of `last`. */
static td_text span(td_text first, td_text last) {
    return td_text_between(first.data ? first.data : last.data, td_text_end(last));
}

/* Splits `path` at its numbers into layer and module tags. Returns whether it had a number. */
static bool add_path_tags(td_tags *tags, td_text path) {
    bool has_number = false;
    td_text earlier = TD_NO_TEXT;  /* the words since the last number, except the last */
    td_text previous = TD_NO_TEXT; /* that last word */
    while (path.data) {
        td_text part = td_text_take_first(&path, '.');
        if (!td_text_is_digits(part)) {
            if (previous.data) earlier = span(earlier, previous);
            previous = part;
            continue;
        }
        if (previous.data) add(tags, span(previous, part), "layer");
        if (earlier.size > 0) add(tags, earlier, "module");
        earlier = previous = TD_NO_TEXT;
        has_number = true;
    }
    if (previous.data && span(earlier, previous).size > 0)
        add(tags, span(earlier, previous), "module");
    return has_number;
}

static void parse_dump_key(td_tags *tags, td_text key, td_tag_rule rule) {
    td_text rest = key;
    td_text_take_last(&rest, '.');
    td_text_take_last(&rest, '.');
    if (!rest.data) return;
    td_text index = td_text_between(td_text_end(rest) + 1, td_text_end(key));

    size_t path_parts = 0;
    while (rest.data) {
        td_text part = td_text_take_first(&rest, '.');
        if (td_is_module_word(part)) {
            add(tags, part, "default");
            continue;
        }
        if (path_parts++ > 0) td_buffer_add_char(&tags->path, '.');
        td_buffer_add(&tags->path, part);
    }
    bool is_module = tags->count > 0;
    if (path_parts == 0) {
        tags->count = 0;
        return;
    }

    td_text path = td_buffer_text(&tags->path);
    add(tags, index, "index");
    bool has_number = (rule == TD_RULE_DUMP || is_module) && add_path_tags(tags, path);
    if (rule == TD_RULE_DUMP ? !has_number : !is_module) add(tags, path, "function");
}

static void parse_monitor_name(td_tags *tags, td_text name) {
    td_text word = TD_NO_TEXT;
    while (name.data) {
        td_text part = td_text_take_first(&name, '.');
        bool is_number = td_text_is_digits(part);
        if (!is_number)
            add(tags, part, "module");
        else if (word.data)
            add(tags, span(word, part), "layer");
        word = is_number ? TD_NO_TEXT : part;
    }
}

static int compare_tags(const void *a, const void *b) {
    td_text left = ((const td_tag *)a)->name;
    td_text right = ((const td_tag *)b)->name;
    int order = memcmp(left.data, right.data, left.size < right.size ? left.size : right.size);
    if (order == 0) order = (left.size > right.size) - (left.size < right.size);
    return order ? order : strcmp(((const td_tag *)a)->category, ((const td_tag *)b)->category);
}

static void make_set(td_tags *tags) {
    if (tags->count == 0) return;
    qsort(tags->items, tags->count, sizeof *tags->items, compare_tags);
    size_t kept = 1;
    for (size_t i = 1; i < tags->count; i++)
        if (compare_tags(&tags->items[kept - 1], &tags->items[i]) != 0)
            tags->items[kept++] = tags->items[i];
    tags->count = kept;
}

int td_tags_parse(td_tags *tags, td_text key, td_tag_rule rule) {
    tags->count = 0;
    tags->path.size = 0;
    if (rule == TD_RULE_MONITOR)
        parse_monitor_name(tags, key);
    else
        parse_dump_key(tags, key, rule);
    make_set(tags);
    return tags->failed ? SQLITE_NOMEM : td_buffer_status(&tags->path);
}

void td_tags_free(td_tags *tags) {
    free(tags->items);
    td_buffer_free(&tags->path);
    *tags = (td_tags){0};
}

/* A number that ends a name after one of these counts calls or tensors, not blocks. */
static bool is_counted(td_text word) {
    static const char *const words[] = {"forward", "backward",   "parameters_grad", "input",
                                        "output",  "grad_input", "grad_output",     NULL};
    return td_text_is_among(word, words);
}

td_text td_layer_of(td_text name) {
    td_text word = TD_NO_TEXT;
    while (name.data) {
        td_text part = td_text_take_first(&name, '.');
        bool is_number = td_text_is_digits(part);
        if (is_number && word.size > 0 && !td_is_module_word(word))
            return !name.data && is_counted(word) ? TD_NO_TEXT : span(word, part);
        word = is_number ? TD_NO_TEXT : part;
    }
    return TD_NO_TEXT;
}
