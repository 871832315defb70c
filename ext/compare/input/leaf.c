#include "ext/compare/input/leaf.h"

#include "loaders/base/map.h"

uint64_t td_mix(uint64_t a, uint64_t b) {
    uint64_t pair[] = {a, b};
    return td_hash(TD_KEY(pair));
}

/* The key of a module without its first word, its direction and its call number. */
static td_text path_and_class(const td_op *op) {
    td_text key = op->key;
    if (!td_dump_key_is_module(key)) return TD_NO_TEXT;
    td_text_take_first(&key, '.');
    if (td_text_is_digits(td_text_take_last(&key, '.'))) td_text_take_last(&key, '.');
    return key;
}

td_text td_op_class_name(const td_op *op) {
    td_text name = path_and_class(op);
    return name.data ? td_text_take_last(&name, '.') : TD_NO_TEXT;
}

td_text td_op_path(const td_op *op) {
    td_text name = path_and_class(op);
    if (name.data) td_text_take_last(&name, '.');
    return name;
}

uint64_t td_leaf_digest(const td_leaf *leaf) {
    if (!leaf->is_tensor) return td_hash(leaf->text);
    uint64_t digest = td_mix(td_hash(TD_KEY(leaf->of)), (uint64_t)leaf->count);
    return leaf->checksum.data ? td_mix(digest, td_hash(leaf->checksum)) : digest;
}

bool td_leaf_is_discrete(const td_leaf *leaf) {
    if (!leaf->is_tensor) return !td_text_is(leaf->dtype, "<class 'float'>");
    const char *family = leaf->type ? leaf->type->family : "float";
    return strcmp(family, "float") != 0 && strcmp(family, "complex") != 0;
}
