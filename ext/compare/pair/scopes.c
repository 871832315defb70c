#include "ext/compare/pair/scopes.h"

#include "loaders/base/number.h"

typedef struct module {
    td_text class_name;
    bool has_layers;
    int64_t first_layer; /* the lowest n of its children "layers.<n>" */
} module;

td_text td_module_path(td_text stem) {
    td_text_take_first(&stem, '.');
    td_text_take_last(&stem, '.');
    return stem.data ? stem : td_text_of("");
}

static bool cut_layer(td_text *rest, int64_t *number) {
    td_text after = *rest;
    if (!td_text_is(td_text_take_first(&after, '.'), "layers")) return false;
    if (!td_parse_digits(td_text_take_first(&after, '.'), number)) return false;
    *rest = after;
    return true;
}

/* The path of the module that has the descendant `rest`, which is an end of `path`. */
static td_text owner_of(td_text path, td_text rest) {
    return td_text_between(path.data, rest.data > path.data ? rest.data - 1 : path.data);
}

int td_scopes_note(td_scopes *scopes, td_text stem) {
    td_text path = td_module_path(stem);
    module *noted = td_map_put(&scopes->modules, path, sizeof *noted);
    if (!noted) return SQLITE_NOMEM;
    if (noted->class_name.data) return SQLITE_OK;
    noted->class_name = td_text_take_last(&stem, '.');
    if (!td_arena_keep(&scopes->modules.arena, &noted->class_name)) return SQLITE_NOMEM;

    for (td_text rest = path; rest.data; td_text_take_first(&rest, '.')) {
        td_text layer = rest;
        int64_t number = 0;
        if (!cut_layer(&layer, &number)) continue;
        module *owner = td_map_put(&scopes->modules, owner_of(path, rest), sizeof *owner);
        if (!owner) return SQLITE_NOMEM;
        if (!owner->has_layers || number < owner->first_layer) owner->first_layer = number;
        owner->has_layers = true;
    }
    return SQLITE_OK;
}

/* Cuts the longest run of parts that has a rule off `rest`, and returns what replaces it. */
static const td_text *cut_child(const td_map *children, td_text *rest) {
    td_text child = *rest;
    for (; children && child.data; td_text_take_last(&child, '.')) {
        const td_text *replacement = td_map_find(children, child);
        if (!replacement) continue;
        bool is_all = child.size == rest->size;
        *rest = is_all ? TD_NO_TEXT : td_text_between(td_text_end(child) + 1, td_text_end(*rest));
        return replacement;
    }
    return NULL;
}

int td_scopes_translate(const td_scopes *scopes, td_text scope, td_buffer *result) {
    static const module root = {.class_name = TD_LITERAL("TopLayer")};
    result->size = 0;
    for (td_text rest = scope; rest.data;) {
        bool is_root = rest.data == scope.data;
        const module *owner =
            is_root ? &root : td_map_find(&scopes->modules, owner_of(scope, rest));
        td_text class_name = owner && owner->class_name.data ? owner->class_name : td_text_of("");
        const td_map *children = scopes->rules ? td_map_find(scopes->rules, class_name) : NULL;
        const td_text *replacement = cut_child(children, &rest);
        int64_t layer = 0;
        td_buffer_add_char(result, '.');
        if (replacement) {
            td_buffer_add(result, *replacement);
        } else if (owner && td_text_is(class_name, "ParallelTransformer") &&
                   cut_layer(&rest, &layer)) {
            /* A pipeline stage may number its layers from 0, or go on from the stage before. */
            td_buffer_add_string(result, "layers.");
            td_buffer_add_int(result, layer - owner->first_layer);
        } else {
            td_buffer_add(result, td_text_take_first(&rest, '.'));
        }
    }
    return td_buffer_status(result);
}

void td_scopes_free(td_scopes *scopes) {
    td_map_free(&scopes->modules);
}
