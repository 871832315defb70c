#include "loaders/formats/ascend_raw/names.h"

#include "loaders/formats/ascend_raw/stream.h"

/* Both dictionaries share one map. Their keys cannot collide, as only those of types have a "_". */
static void add_name(void *context, const td_raw_record *record) {
    td_raw *raw = context;
    td_text name = {(const char *)record->bytes, record->size};
    td_text key = td_text_take_first(&name, ':');
    if (!name.data) return;
    td_raw_check(raw,
                 td_spill_map_put(&raw->names, key, TD_TUPLE(td_txt(td_raw_clean(raw, name)))));
}

void td_raw_read_names(td_raw *raw) {
    td_raw_read(raw, TD_RAW_HOST, TD_HASH_DIC, add_name, raw);
    td_raw_read(raw, TD_RAW_HOST, TD_TYPE_INFO_DIC, add_name, raw);
}

enum { KEY_BYTES = sizeof "18446744073709551615_18446744073709551615" };

/* Writes backwards from `end`, and returns where the digits start. */
static char *put_digits(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return end;
}

static td_text find(td_raw *raw, td_text key) {
    td_field name;
    if (raw->rc != SQLITE_OK) return TD_NO_TEXT;
    int rc = td_spill_map_get(&raw->names, key, &name, 1);
    td_raw_check(raw, rc);
    return rc == SQLITE_ROW ? td_raw_keep(raw, name.text) : TD_NO_TEXT;
}

td_text td_raw_find_hash(td_raw *raw, uint64_t hash) {
    char key[KEY_BYTES];
    char *end = key + sizeof key;
    return find(raw, td_text_between(put_digits(end, hash), end));
}

td_text td_raw_hash_name(td_raw *raw, uint64_t hash) {
    td_text name = td_raw_find_hash(raw, hash);
    return name.data ? name : td_raw_decimal(raw, hash);
}

td_text td_raw_type_name(td_raw *raw, uint64_t level, uint64_t type) {
    char key[KEY_BYTES];
    char *end = key + sizeof key;
    char *separator = put_digits(end, type) - 1;
    *separator = '_';
    td_text name = find(raw, td_text_between(put_digits(separator, level), end));
    return name.data ? name : td_raw_decimal(raw, type);
}
