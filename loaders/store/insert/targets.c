#include "loaders/store/insert/targets.h"

#include "loaders/store/insert/bulk.h"
#include "loaders/store/insert/targets.sql.h"

#include <stdlib.h>

enum { MOST_TAGGINGS = 1 << 16 };

typedef struct td_tagging {
    int64_t tag_id, target_id;
} tagging;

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

static void bind_tagging(td_binder *binder, const void *rows, size_t index) {
    const tagging *row = (const tagging *)rows + index;
    td_bind_int(binder, row->tag_id);
    td_bind_int(binder, row->target_id);
}

int td_targets_flush(td_targets *targets) {
    td_bulk bulk = {"tag_target_mapping",
                    {"tag_id", "target_id"},
                    bind_tagging,
                    targets->taggings,
                    .first_wins = true};
    size_t count = targets->tagging_count;
    targets->tagging_count = 0;
    return td_bulk_insert(targets->db, &bulk, count);
}

static int add_tagging(td_targets *targets, tagging row) {
    if (!TD_RESERVE(targets->taggings, targets->tagging_capacity, targets->tagging_count + 1))
        return SQLITE_NOMEM;
    targets->taggings[targets->tagging_count++] = row;
    return targets->tagging_count < MOST_TAGGINGS ? SQLITE_OK : td_targets_flush(targets);
}

/* A target has all the tags of a metric or none, so the first tells. SQLITE_DONE if it has them. */
static int try_tagging(td_db *db, tagging row) {
    int rc = td_db_execute(db, map_tag_sql, TD_TUPLE(td_int(row.tag_id), td_int(row.target_id)));
    return rc == SQLITE_OK && sqlite3_changes(db->handle) == 0 ? SQLITE_DONE : rc;
}

static int add_tags(td_targets *targets, const td_target *target, int64_t id, td_metric metric) {
    td_text name = {target->name.data, target->name.size - target->untagged};
    td_tag_rule rule = td_kind_has(metric.kind, TD_DUMPED) ? targets->dump_rule : TD_RULE_MONITOR;
    int64_t metric_id = 0;
    int rc = td_tags_parse(&targets->parsed, name, rule);
    if (rc == SQLITE_OK) rc = td_targets_metric_id(targets, metric.name, &metric_id);

    bool keeps_order = metric.kind == TD_KIND_MONITOR && targets->dump_rule != TD_RULE_DATA2DB;
    if (rc == SQLITE_OK && keeps_order)
        rc = td_db_execute(targets->db, keep_order_sql, TD_TUPLE(td_int(id), td_int(metric_id)));

    for (size_t i = 0; rc == SQLITE_OK && i < targets->parsed.count; i++) {
        td_tag tag = targets->parsed.items[i];
        tagging row = {.target_id = id};
        rc = look_up(targets, &targets->tags,
                     TD_TUPLE(td_txt(tag.name), td_str(tag.category), td_int(metric_id)),
                     &row.tag_id);
        bool may_have_tags = i == 0 && id != targets->targets.added_id;
        if (rc == SQLITE_OK)
            rc = may_have_tags ? try_tagging(targets->db, row) : add_tagging(targets, row);
    }
    return td_done(rc);
}

int td_targets_id(td_targets *targets, const td_target *target, td_metric metric, int64_t *id) {
    td_pack_target(&targets->packed_target, target, metric.name);
    if (targets->packed_target.failed) return SQLITE_NOMEM;
    bool is_cached = false;
    int rc = td_dictionary_id(targets->db, &targets->targets,
                              td_buffer_text(&targets->packed_target), id, &is_cached);
    if (rc != SQLITE_OK || is_cached) return rc;
    rc = add_tags(targets, target, *id, metric);
    return rc == SQLITE_OK ? td_targets_flush(targets) : rc;
}

int td_targets_resolve(td_targets *targets, td_symbol *target, const td_symbol *metric) {
    if (!td_dictionary_needs_look_up(&targets->targets, target)) return SQLITE_OK;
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
    free(targets->taggings);
    targets->taggings = NULL;
    targets->tagging_count = targets->tagging_capacity = 0;
    td_buffer_free(&targets->packed_target);
    td_buffer_free(&targets->packed);
}
