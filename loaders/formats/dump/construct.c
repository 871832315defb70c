#include "loaders/formats/dump/construct.h"

#include "loaders/base/number.h"
#include "loaders/read/json/json.h"

typedef struct scanner {
    td_link_visitor *visit;
    void *context;
    bool is_megatron;
} scanner;

/* A value is a parent, or in Megatron's form [parent, micro-batch]. */
static bool read_link(const td_json_value *value, td_link *link) {
    *link = (td_link){TD_NO_TEXT, TD_NO_INT};
    if (value->type == TD_JSON_ARRAY) {
        if (value->span != 3 || value[2].type != TD_JSON_NUMBER) return false;
        if (!td_parse_int(value[2].text, &link->micro_batch)) return false;
        value++;
    }
    if (value->type == TD_JSON_STRING) link->parent = value->text;
    return value->type == TD_JSON_STRING || value->type == TD_JSON_NULL;
}

static int scan_member(void *context, td_json *json, const td_json_value *member) {
    scanner *scan = context;
    td_link link;
    if (td_text_is(member->key, "megatron_micro_step_number")) {
        scan->is_megatron = true;
        return SQLITE_OK;
    }
    if (!read_link(member, &link))
        return td_json_reject(json,
                              "the parent of \"%.*s\" is neither a key, null, nor such a "
                              "value with a micro-batch",
                              TD_QUOTE(member->key));
    scan->is_megatron |= link.micro_batch != TD_NO_INT;
    return scan->visit(scan->context, member->key, link);
}

int td_construct_scan(const char *path, td_meter *meter, td_link_visitor *visit, void *context,
                      bool *is_megatron, td_error *err) {
    scanner scan = {visit, context, false};
    int rc = td_json_read_members(path, meter, scan_member, &scan, err);
    *is_megatron = scan.is_megatron;
    return rc;
}

static int keep_link(void *links, td_text key, td_link link) {
    return td_spill_map_put(links, key, TD_TUPLE(td_txt(link.parent), td_int(link.micro_batch)));
}

int td_construct_read(td_construct *construct, const char *path, td_meter *meter, td_error *err) {
    return td_construct_scan(path, meter, keep_link, &construct->links, &construct->is_megatron,
                             err);
}

int td_construct_find(td_construct *construct, td_text key, td_link *link) {
    td_field fields[2];
    *link = (td_link){TD_NO_TEXT, TD_NO_INT};
    int rc = td_spill_map_get(&construct->links, key, fields, TD_COUNT(fields));
    if (rc != SQLITE_ROW) return rc;
    *link = (td_link){fields[0].text, fields[1].integer};
    if (construct->is_megatron && link->micro_batch == TD_NO_INT) link->micro_batch = 0;
    return rc;
}
