#include "loaders/merge/ids.h"

#include "loaders/merge/shard.h"

#include <stdlib.h>

/* Ids are dense, so they are their own hash. One that was pushed out is looked up again. */
enum { SLOTS = 1 << 18, MOST_FIELDS = 8, METRIC_OF_TAG = 2 };

typedef struct td_id_pair {
    int64_t theirs, ours;
} id_pair;

int td_ids_look_up(td_ids *ids, td_dictionary *dictionary, const td_field *fields, int64_t *id) {
    td_tuple_pack(&ids->packed, (td_tuple){fields, dictionary->stored});
    if (ids->packed.failed) return SQLITE_NOMEM;
    return td_dictionary_id(ids->writer->db, dictionary, td_buffer_text(&ids->packed), id, NULL);
}

/* The row is the id, and then the fields of the dictionary. */
static int import_row(td_ids *ids, td_table_id table, sqlite3_stmt *row, int64_t *ours) {
    td_dictionary *dictionary = td_writer_dictionary(ids->writer, table);
    td_field fields[MOST_FIELDS];
    if (!ids->known[table]) ids->known[table] = calloc(SLOTS, sizeof(id_pair));
    if (!ids->known[table]) return SQLITE_NOMEM;

    int64_t theirs = sqlite3_column_int64(row, 0);
    int rc = td_column_fields(row, 1, fields, dictionary->stored);
    if (rc == SQLITE_OK && table == TD_TABLE_TAGS) {
        int64_t *metric = &fields[METRIC_OF_TAG].integer;
        rc = td_ids_translate(ids, TD_TABLE_METRICS, *metric, metric);
    }
    if (rc == SQLITE_OK) rc = td_ids_look_up(ids, dictionary, fields, ours);
    if (rc == SQLITE_OK) ids->known[table][theirs & (SLOTS - 1)] = (id_pair){theirs, *ours};
    return rc;
}

int td_ids_translate(td_ids *ids, td_table_id table, int64_t theirs, int64_t *ours) {
    const id_pair *known = ids->known[table] ? &ids->known[table][theirs & (SLOTS - 1)] : NULL;
    if (known && known->theirs == theirs && known->ours != 0) {
        *ours = known->ours;
        return SQLITE_OK;
    }
    const td_table_spec *spec = &td_tables[table];
    sqlite3_stmt *row = NULL;
    char *sql =
        sqlite3_mprintf("SELECT * FROM main.%s WHERE %s = ?1", spec->name, spec->columns[0].name);
    int rc = sql ? td_db_query(ids->shard, sql, TD_TUPLE(td_int(theirs)), &row) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (rc == SQLITE_ROW) rc = import_row(ids, table, row, ours);
    td_db_stop(row);
    if (rc != SQLITE_DONE) return rc;
    return td_fail(ids->shard->err, SQLITE_CORRUPT, "it is damaged: the table %s lacks the id %lld",
                   td_tables[table].name, (long long)theirs);
}

int td_ids_import(td_ids *ids, td_table_id table, const char *sql, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    int64_t ours;
    int rc = td_db_query(ids->shard, sql, arguments, &row);
    while (rc == SQLITE_ROW && (rc = import_row(ids, table, row, &ours)) == SQLITE_OK)
        rc = td_db_next(ids->shard, row);
    return td_done(rc);
}

void td_ids_free(td_ids *ids) {
    for (td_table_id table = 0; table < TD_TABLE_COUNT; table++)
        free(ids->known[table]);
    td_buffer_free(&ids->packed);
}
