#include "loaders/merge/records.h"

#include "loaders/merge/copy.h"
#include "loaders/merge/records.sql.h"
#include "loaders/merge/trends.h"

/* How the table's rows of the taken sources are found, or NULL if they are not copied here. */
static const char *from_clause(const td_table_spec *table) {
    switch (table->role) {
    case TD_BY_STEP:
        return table->has_step ? by_step_sql : by_rank_sql;
    case TD_BY_SOURCE:
        return by_source_sql;
    case TD_BY_PROFILE:
        return by_profile_sql;
    case TD_BY_EVENT:
        return by_event_sql;
    case TD_BY_COLLECTIVE:
        return by_collective_sql;
    default:
        return NULL;
    }
}

static int cover_entry(void *spans, const int64_t *row, bool may_be_dropped) {
    enum { KEY, SEQ };
    (void)may_be_dropped;
    return td_spans_cover(spans, TD_SEQS_OF_KEY, row[KEY], row[SEQ]);
}

static td_copy copy_of(td_table_id table, td_writer *writer) {
    const char *from = from_clause(&td_tables[table]);
    if (table != TD_TABLE_DUMP_ENTRIES) return (td_copy){.table = table, .from = from};
    return (td_copy){.table = table,
                     .from = from,
                     .see = cover_entry,
                     .watched = {"key_id", "seq"},
                     .context = &writer->spans};
}

int td_merge_records(td_ids *ids, td_map *tagged, td_summary *summary) {
    int rc = td_db_execute(ids->shard, note_taken_steps_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK) rc = td_merge_trends(ids, tagged);
    for (td_table_id table = TD_FIRST_TABLE; rc == SQLITE_OK && table < TD_TABLE_COUNT; table++) {
        td_copy copy = copy_of(table, ids->writer);
        if (!copy.from || td_tables[table].format > ids->format) continue;
        rc = td_copy_rows(ids, &copy);
        td_summary_count(summary, table, copy.rows);
    }
    if (rc == SQLITE_OK && ids->format < 2)
        rc = td_db_execute(ids->writer->db, place_tasks_sql, TD_EMPTY_TUPLE);
    return rc;
}
