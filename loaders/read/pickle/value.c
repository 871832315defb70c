#include "loaders/read/pickle/value.h"

td_text td_pickled_name_in(const td_pickled *global, const char *module) {
    if (!td_pickled_is(global, TD_PICKLED_GLOBAL)) return TD_NO_TEXT;
    if (!td_text_is(global->items[TD_GLOBAL_MODULE]->text, module)) return TD_NO_TEXT;
    return global->items[TD_GLOBAL_NAME]->text;
}

const td_pickled *td_pickled_call_of(const td_pickled *value, const char *module,
                                     const char *name) {
    if (!td_pickled_is(value, TD_PICKLED_OBJECT)) return NULL;
    td_text called = td_pickled_name_in(value->items[TD_OBJECT_CALLABLE], module);
    const td_pickled *arguments = value->items[TD_OBJECT_ARGUMENTS];
    return td_text_is(called, name) && arguments->kind == TD_PICKLED_TUPLE ? arguments : NULL;
}

const td_pickled *td_pickled_entries(const td_pickled *value) {
    if (td_pickled_is(value, TD_PICKLED_OBJECT)) value = value->items[TD_OBJECT_ENTRIES];
    return td_pickled_is(value, TD_PICKLED_DICT) ? value : NULL;
}

const td_pickled *td_pickled_member(const td_pickled *value, const char *key) {
    const td_pickled *dict = td_pickled_entries(value);
    td_text wanted = td_text_of(key);
    for (size_t end = dict ? dict->count : 0; end > 0; end -= 2) {
        td_text name = td_pickled_string(dict->items[end - 2]);
        if (name.data && td_text_equal(name, wanted)) return dict->items[end - 1];
    }
    return NULL;
}
