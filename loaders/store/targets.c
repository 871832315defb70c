#include "loaders/store/targets.h"

#include "loaders/store/targets.sql.h"

td_targets td_targets_make(td_db *db, td_tag_rule dump_rule) {
    return (td_targets){
        .db = db,
        .dump_rule = dump_rule,
        .metrics = {find_metric_sql, add_metric_sql, .stored = 1},
        .targets = {find_target_sql, add_target_sql, .stored = 3},
        .tags = {find_tag_sql, add_tag_sql, .stored = 3},
    };
}

static int look_up(td_targets *targets, td_dictionary *dictionary, td_tuple tuple, int64_t *id) {
    td_tuple_pack(&targets->packed, tuple);
    if (targets->packed.failed) return SQLITE_NOMEM;
    return td_dictionary_id(targets->db, dictionary, td_buffer_text(&targets->packed), id, NULL);
}

int td_targets_metric_id(td_targets *targets, td_text name, int64_t *id) {
    return look_up(targets, &targets->metrics, TD_TUPLE(td_txt(name)), id);
}

static int add_tags(td_targets *targets, const td_target *target, int64_t id, td_metric metric) {
    td_text name = {target->name.data, target->name.size - target->untagged};
    bool is_plain_name = metric.kind == TD_KIND_MONITOR || metric.kind == TD_KIND_PROFILE;
    td_tag_rule rule = is_plain_name ? TD_RULE_MONITOR : targets->dump_rule;
    int64_t metric_id = 0;
    int rc = td_tags_parse(&targets->parsed, name, rule);
    if (rc == SQLITE_OK) rc = td_targets_metric_id(targets, metric.name, &metric_id);

    bool keeps_order = metric.kind == TD_KIND_MONITOR && targets->dump_rule != TD_RULE_DATA2DB;
    if (rc == SQLITE_OK && keeps_order)
        rc = td_db_execute(targets->db, keep_order_sql, TD_TUPLE(td_int(id), td_int(metric_id)));

    for (size_t i = 0; rc == SQLITE_OK && i < targets->parsed.count; i++) {
        td_tag tag = targets->parsed.items[i];
        int64_t tag_id;
        rc = look_up(targets, &targets->tags,
                     TD_TUPLE(td_txt(tag.name), td_str(tag.category), td_int(metric_id)), &tag_id);
        if (rc == SQLITE_OK)
            rc = td_db_execute(targets->db, map_tag_sql, TD_TUPLE(td_int(tag_id), td_int(id)));
        bool was_tagged_before = sqlite3_changes(targets->db->handle) == 0;
        if (was_tagged_before) break;
    }
    return rc;
}

int td_targets_id(td_targets *targets, const td_target *target, td_metric metric, int64_t *id) {
    td_pack_target(&targets->packed_target, target, metric.name);
    if (targets->packed_target.failed) return SQLITE_NOMEM;
    bool is_cached = false;
    int rc = td_dictionary_id(targets->db, &targets->targets,
                              td_buffer_text(&targets->packed_target), id, &is_cached);
    return rc == SQLITE_OK && !is_cached ? add_tags(targets, target, *id, metric) : rc;
}

int td_targets_resolve(td_targets *targets, td_symbol *target, const td_symbol *metric) {
    if (!td_dictionary_admit(&targets->targets, target)) return SQLITE_OK;
    bool is_cached = false;
    int rc = td_dictionary_id(targets->db, &targets->targets, td_symbol_tuple(target), &target->id,
                              &is_cached);
    if (rc != SQLITE_OK || is_cached) return rc;
    td_target unpacked = td_unpack_target(target);
    return add_tags(targets, &unpacked, target->id, td_unpack_metric(metric));
}

void td_targets_forget(td_targets *targets) {
    td_dictionary_forget(&targets->metrics);
    td_dictionary_forget(&targets->targets);
    td_dictionary_forget(&targets->tags);
    td_tags_free(&targets->parsed);
    td_buffer_free(&targets->packed_target);
    td_buffer_free(&targets->packed);
}
