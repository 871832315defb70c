#include "loaders/merge/ids.h"

#include "loaders/merge/shard.h"

#include <stdlib.h>

/* Ids are dense, so they are their own hash. One that was pushed out is looked up again. */
enum { SLOTS = 1 << 18, MOST_FIELDS = 8, METRIC_OF_TAG = 2 };

typedef struct td_id_pair {
    int64_t theirs, ours;
} id_pair;

/* A row is the id, and then the fields of the writer's dictionary. */
#define DICTIONARY(table, member)                                                                  \
    { #table, "SELECT * FROM main." #table " WHERE rowid = ?1", offsetof(td_writer, member) }

static const struct {
    const char *table, *select_sql;
    size_t offset;
} dictionaries[TD_DICTIONARIES] = {
    [TD_ID_METRIC] = DICTIONARY(monitoring_metrics, targets.metrics),
    [TD_ID_TARGET] = DICTIONARY(monitoring_targets, targets.targets),
    [TD_ID_TAG] = DICTIONARY(monitoring_tags, targets.tags),
    [TD_ID_ITEM] = DICTIONARY(items, items),
    [TD_ID_FORM] = DICTIONARY(forms, forms),
    [TD_ID_TEXT] = DICTIONARY(texts, texts),
    [TD_ID_TYPE] = DICTIONARY(event_types, facts.types),
    [TD_ID_LANE] = DICTIONARY(lanes, facts.lanes),
};

td_id_kind td_id_kind_of(td_text column) {
    static const struct {
        const char *name;
        td_id_kind kind;
    } columns[] = {
        {"metric_id", TD_ID_METRIC},    {"target_id", TD_ID_TARGET},  {"item_id", TD_ID_ITEM},
        {"form_id", TD_ID_FORM},        {"key_id", TD_ID_TEXT},       {"parent_id", TD_ID_TEXT},
        {"stack_id", TD_ID_TEXT},       {"arguments_id", TD_ID_TEXT}, {"type_id", TD_ID_TYPE},
        {"lane_id", TD_ID_LANE},        {"source_id", TD_ID_SOURCE},  {"id", TD_ID_EVENT},
        {"first_id", TD_ID_EVENT},      {"last_id", TD_ID_EVENT},     {"launcher_id", TD_ID_EVENT},
        {"collective_id", TD_ID_EVENT}, {"tag_id", TD_ID_TAG},
    };
    for (size_t i = 0; i < TD_COUNT(columns); i++)
        if (td_text_is(column, columns[i].name)) return columns[i].kind;
    return TD_ID_NONE;
}

int td_ids_look_up(td_ids *ids, td_dictionary *dictionary, const td_field *fields, int64_t *id) {
    td_tuple_pack(&ids->packed, (td_tuple){fields, dictionary->stored});
    if (ids->packed.failed) return SQLITE_NOMEM;
    return td_dictionary_id(ids->writer->db, dictionary, td_buffer_text(&ids->packed), id, NULL);
}

static int adopt_row(td_ids *ids, td_id_kind kind, sqlite3_stmt *row, int64_t *ours) {
    td_dictionary *dictionary = (td_dictionary *)((char *)ids->writer + dictionaries[kind].offset);
    td_field fields[MOST_FIELDS];
    if (!ids->known[kind]) ids->known[kind] = calloc(SLOTS, sizeof(id_pair));
    if (!ids->known[kind]) return SQLITE_NOMEM;

    int64_t theirs = sqlite3_column_int64(row, 0);
    int rc = td_column_fields(row, 1, fields, dictionary->stored);
    if (rc == SQLITE_OK && kind == TD_ID_TAG) {
        int64_t *metric = &fields[METRIC_OF_TAG].integer;
        rc = td_ids_turn(ids, TD_ID_METRIC, *metric, metric);
    }
    if (rc == SQLITE_OK) rc = td_ids_look_up(ids, dictionary, fields, ours);
    if (rc == SQLITE_OK) ids->known[kind][theirs & (SLOTS - 1)] = (id_pair){theirs, *ours};
    return rc;
}

int td_ids_turn(td_ids *ids, td_id_kind kind, int64_t theirs, int64_t *ours) {
    const id_pair *known = ids->known[kind] ? &ids->known[kind][theirs & (SLOTS - 1)] : NULL;
    if (known && known->theirs == theirs && known->ours != 0) {
        *ours = known->ours;
        return SQLITE_OK;
    }
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(ids->shard, dictionaries[kind].select_sql, TD_TUPLE(td_int(theirs)), &row);
    if (rc == SQLITE_ROW) rc = adopt_row(ids, kind, row, ours);
    td_db_stop(row);
    if (rc != SQLITE_DONE) return rc;
    return td_fail(ids->shard->err, SQLITE_CORRUPT, "it is damaged: the table %s lacks the id %lld",
                   dictionaries[kind].table, (long long)theirs);
}

int td_ids_adopt(td_ids *ids, td_id_kind kind, const char *sql, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    int64_t ours;
    int rc = td_db_query(ids->shard, sql, arguments, &row);
    while (rc == SQLITE_ROW && (rc = adopt_row(ids, kind, row, &ours)) == SQLITE_OK)
        rc = td_db_next(ids->shard, row);
    return td_done(rc);
}

void td_ids_free(td_ids *ids) {
    for (td_id_kind kind = 0; kind < TD_DICTIONARIES; kind++)
        free(ids->known[kind]);
    td_buffer_free(&ids->packed);
}
