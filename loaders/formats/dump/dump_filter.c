#include "loaders/formats/dump/dump_filter.h"

#include "loaders/names/dump_key.h"

enum { DEEPEST_MODULE = 1000 }; /* ends the walk up a construct.json that has a cycle */

typedef bool key_test(const void *wanted, td_text key);

static bool is_key(const void *wanted, td_text key) {
    return td_text_equal(*(const td_text *)wanted, key);
}

static bool is_listed_module(const void *options, td_text key) {
    return td_dump_key_is_module(key) && td_options_select(options, key);
}

/* Whether any module around `key` passes `test`. */
static int any_ancestor(td_dump_filter *filter, td_text key, key_test *test, const void *wanted,
                        bool *found) {
    *found = false;
    for (int depth = 0; depth < DEEPEST_MODULE && !*found; depth++) {
        td_link link;
        int rc = td_construct_find(filter->construct, key, &link);
        if (rc != SQLITE_ROW || !link.parent.data)
            return rc == SQLITE_ROW ? SQLITE_OK : td_done(rc);
        key = link.parent;
        *found = test(wanted, key);
    }
    return SQLITE_OK;
}

static int is_inside(td_dump_filter *filter, td_text inner, td_text outer, bool *inside) {
    return any_ancestor(filter, inner, is_key, &outer, inside);
}

static int is_at_or_inside(td_dump_filter *filter, td_text inner, td_text outer, bool *inside) {
    *inside = td_text_equal(inner, outer);
    return *inside ? SQLITE_OK : is_inside(filter, inner, outer, inside);
}

/* Builds <module>.<direction>.<call> and looks it up: SQLITE_ROW if construct.json has it. */
static int find_call(td_dump_filter *filter, td_text module, const char *direction, int64_t call) {
    td_link link;
    filter->key.size = 0;
    td_buffer_add(&filter->key, module);
    td_buffer_add_string(&filter->key, direction);
    td_buffer_add_int(&filter->key, call);
    if (filter->key.failed) return SQLITE_NOMEM;
    return td_construct_find(filter->construct, td_buffer_text(&filter->key), &link);
}

/* Sets `place` to the key under which construct.json locates the entry. It lacks parameter
 * gradients, so each uses its module's next backward call. A gradient's own number does not
 * identify that call: it does not skip recomputed calls, and may keep counting across steps. */
static int find_place(td_dump_filter *filter, td_text key, td_text *place) {
    td_text module = *place = key;
    td_cut_call_number(&module);
    if (!td_text_cut_suffix(&module, ".parameters_grad")) return SQLITE_OK;
    int64_t *call = td_map_put(&filter->next_backward, module, sizeof *call);
    if (!call) return SQLITE_NOMEM;

    int rc;
    while ((rc = find_call(filter, module, ".backward.", *call)) == SQLITE_DONE) {
        rc = find_call(filter, module, ".forward.", *call);
        if (rc != SQLITE_ROW) return td_done(rc);
        ++*call;
    }
    if (rc != SQLITE_ROW) return rc;
    ++*call;
    *place = td_buffer_text(&filter->key);
    return SQLITE_OK;
}

/* In a dump with API calls, the scope ends on entering the module of its last key, unless it began
 * inside that module. */
static int enters_last(td_dump_filter *filter, td_text place, td_text first, td_text last,
                       bool *enters) {
    bool began_inside = false;
    *enters = false;
    int rc = filter->is_modules_only ? SQLITE_OK : is_at_or_inside(filter, place, last, enters);
    if (rc == SQLITE_OK && *enters) rc = is_inside(filter, first, last, &began_inside);
    *enters &= !began_inside;
    return rc;
}

/* A module is written after its contents, so one that was entered within the scope may come after
 * the scope's end. */
static int was_entered_in_scope(td_dump_filter *filter, td_text key, td_text first, td_text last,
                                bool *was_entered) {
    bool is_around_first = false;
    int rc = is_at_or_inside(filter, last, key, was_entered);
    if (rc == SQLITE_OK && *was_entered) rc = is_inside(filter, first, key, &is_around_first);
    *was_entered &= !is_around_first;
    return rc;
}

static int is_in_scope(td_dump_filter *filter, td_text key, td_text place, bool *in_scope) {
    td_text first = td_text_of(filter->task->options->scope.items[0]);
    td_text last = td_text_of(filter->task->options->scope.items[1]);
    bool is_last = td_text_equal(key, last);
    bool crosses = td_text_equal(key, first);
    int rc = SQLITE_OK;
    if (filter->stage == TD_BEFORE_SCOPE) {
        if (!crosses) rc = is_at_or_inside(filter, place, first, &crosses);
        if (crosses) filter->stage = TD_IN_SCOPE;
    }
    if (rc == SQLITE_OK && filter->stage == TD_IN_SCOPE && !is_last) {
        rc = enters_last(filter, place, first, last, &crosses);
        if (crosses) filter->stage = TD_AFTER_SCOPE;
    }
    if (rc == SQLITE_OK && filter->stage == TD_AFTER_SCOPE)
        return was_entered_in_scope(filter, key, first, last, in_scope);

    *in_scope = filter->stage == TD_IN_SCOPE;
    if (*in_scope && is_last) filter->stage = TD_AFTER_SCOPE;
    return rc;
}

static int is_listed(td_dump_filter *filter, td_text key, td_text place, bool *listed) {
    const td_options *options = filter->task->options;
    *listed = td_options_select(options, key);
    if (*listed || options->list.count == 0 || filter->is_modules_only) return SQLITE_OK;
    *listed = is_listed_module(options, place);
    return *listed ? SQLITE_OK : any_ancestor(filter, place, is_listed_module, options, listed);
}

int td_dump_filter_keeps(td_dump_filter *filter, td_text key, bool *keeps) {
    const td_options *options = filter->task->options;
    bool has_scope = options->scope.count > 0;
    td_text place = key;
    *keeps = true;
    int rc = has_scope || options->list.count > 0 ? find_place(filter, key, &place) : SQLITE_OK;
    if (rc == SQLITE_OK && has_scope) rc = is_in_scope(filter, key, place, keeps);
    if (rc == SQLITE_OK && *keeps) rc = is_listed(filter, key, place, keeps);
    return rc;
}

int td_dump_filter_finish(td_dump_filter *filter) {
    const td_strings *scope = &filter->task->options->scope;
    if (scope->count == 0 || filter->stage == TD_AFTER_SCOPE) return SQLITE_OK;
    if (filter->stage == TD_BEFORE_SCOPE)
        return td_task_warn(filter->task, TD_WARN_SCOPE, TD_NO_OFFSET,
                            "nothing is kept: it has no entry %s to begin the scope",
                            scope->items[0]);
    return td_task_warn(filter->task, TD_WARN_SCOPE, TD_NO_OFFSET,
                        "the scope runs to the end of the file: no entry %s follows its beginning",
                        scope->items[1]);
}

void td_dump_filter_free(td_dump_filter *filter) {
    td_map_free(&filter->next_backward);
    td_buffer_free(&filter->key);
}
