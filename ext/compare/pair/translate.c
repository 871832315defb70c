#include "ext/compare/pair/translate.h"

#include "loaders/names/dump_key.h"

typedef struct renaming {
    const char *mindspore, *torch;
} renaming;

static const renaming prefixes[] = {
    {"Mint.", "Torch."}, {"MintFunctional.", "Functional."}, {"MintDistributed.", "Distributed."}};

/* APIs that have another name in PyTorch, and not merely another prefix. */
static const renaming functions[] = {
    {"asnumpy", "numpy"},
    {"astype", "to"},
    {"broadcast_to", "expand"},
    {"concat", "cat"},
    {"copy", "clone"},
    {"dense", "linear"},
    {"equal", "eq"},
    {"expand_dims", "unsqueeze"},
    {"gather_elements", "gather"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"not_equal", "ne"},
    {"swapaxes", "transpose"},
    {"transpose", "permute"},
};

/* Replaces `old`, which is a part of `name`. */
static void splice(td_translator *self, td_buffer *name, td_text old, td_text replacement) {
    td_text whole = td_buffer_text(name);
    td_buffer *result = &self->scratch;
    result->size = 0;
    td_buffer_add(result, td_text_between(whole.data, old.data));
    td_buffer_add(result, replacement);
    td_buffer_add(result, td_text_between(td_text_end(old), td_text_end(whole)));
    td_buffer before = *name;
    *name = *result;
    *result = before;
}

static void replace_prefix(td_translator *self, td_buffer *name, renaming prefix) {
    if (td_text_starts_with(td_buffer_text(name), prefix.mindspore))
        splice(self, name, (td_text){td_buffer_text(name).data, strlen(prefix.mindspore)},
               td_text_of(prefix.torch));
}

static td_text after_prefix(const td_buffer *name) {
    td_text rest = td_buffer_text(name);
    td_text_take_first(&rest, '.');
    return rest;
}

static void translate_module(td_translator *self, td_buffer *name) {
    const td_map *cells = &self->mappings->cells;
    replace_prefix(self, name, (renaming){"Cell.", "Module."});
    if (!self->is_target || !after_prefix(name).data) return;
    const td_text *whole = td_map_find(cells, after_prefix(name));
    if (whole) {
        splice(self, name, after_prefix(name), *whole);
        return;
    }
    for (const td_text *text = td_map_first(cells); text && !name->failed;
         text = td_map_next(text)) {
        const char *found = td_text_find(after_prefix(name), td_map_key(text));
        if (found) splice(self, name, (td_text){found, td_map_key(text).size}, *text);
    }
}

/* Takes the name that `prefix` and `function` make, if the golden has an API of that name. */
static bool try_golden_name(td_translator *self, td_buffer *name, td_text prefix,
                            td_text function) {
    td_buffer *candidate = &self->scratch;
    candidate->size = 0;
    td_buffer_add(candidate, prefix);
    td_buffer_add(candidate, function);
    if (!td_map_find(&self->golden_apis, td_buffer_text(candidate))) return false;
    name->size = 0;
    td_buffer_add(name, td_buffer_text(candidate));
    return true;
}

/* MindSpore has in one module the functions that PyTorch divides between two. */
static bool find_golden_name(td_translator *self, td_buffer *name, td_text function) {
    td_text api = td_buffer_text(name);
    td_text prefix = td_text_between(api.data, after_prefix(name).data);
    if (try_golden_name(self, name, prefix, function)) return true;
    if (td_text_is(prefix, "Torch."))
        return try_golden_name(self, name, td_text_of("Functional."), function);
    return td_text_is(prefix, "Functional.") &&
           try_golden_name(self, name, td_text_of("Torch."), function);
}

static int translate_api(td_translator *self, td_buffer *name, const td_api_rule *rule) {
    if (rule) splice(self, name, td_buffer_text(name), rule->golden_api);
    for (size_t i = 0; i < TD_COUNT(prefixes); i++)
        replace_prefix(self, name, prefixes[i]);
    if (!self->is_target)
        return td_map_put(&self->golden_apis, td_buffer_text(name), 0) ? SQLITE_OK : SQLITE_NOMEM;

    td_text function = after_prefix(name);
    if (rule || !function.data || find_golden_name(self, name, function)) return SQLITE_OK;
    for (const renaming *known = functions; known < functions + TD_COUNT(functions); known++)
        if (td_text_is(function, known->mindspore) &&
            find_golden_name(self, name, td_text_of(known->torch)))
            break;
    return SQLITE_OK;
}

int td_translate(td_translator *self, td_text key, td_buffer *stem, const td_api_rule **rule) {
    const td_api_rule *found = NULL;
    int rc = SQLITE_OK;
    td_dump_key_stem(key, td_dump_key_direction(key), stem);
    if (!td_buffer_string(stem)) return SQLITE_NOMEM;
    if (td_dump_key_is_module(key)) {
        if (self->mappings->cell.is_on) translate_module(self, stem);
    } else if (self->mappings->api.is_on) {
        if (self->is_target) found = td_map_find(&self->mappings->apis, td_buffer_text(stem));
        rc = translate_api(self, stem, found);
    }
    if (rule) *rule = found;
    return stem->failed || self->scratch.failed ? SQLITE_NOMEM : rc;
}

void td_translator_free(td_translator *translator) {
    td_map_free(&translator->golden_apis);
    td_buffer_free(&translator->scratch);
}
