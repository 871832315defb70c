#include "ext/compare/input/leaf.h"

#include "loaders/base/map.h"

uint64_t td_mix(uint64_t a, uint64_t b) {
    uint64_t pair[] = {a, b};
    return td_hash(TD_KEY(pair));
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
