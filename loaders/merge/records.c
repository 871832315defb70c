#include "loaders/merge/records.h"

#include "loaders/merge/copy.h"
#include "loaders/merge/records.sql.h"
#include "loaders/merge/trends.h"

typedef enum tally { UNCOUNTED, EVENTS, CHECKS } tally;

/* Every table of records but trend_data. Those that are derived from one profile are among them;
 * those that span several are derived anew. */
static const struct {
    const char *name, *from;
    tally tally;
} tables[] = {
    {"dump_entries", by_place_sql, UNCOUNTED},        {"api_checks", by_place_sql, CHECKS},
    {"api_check_outputs", by_place_sql, CHECKS},      {"free_benchmark", by_place_sql, CHECKS},
    {"profiles", by_source_sql, UNCOUNTED},           {"profile_events", by_event_sql, EVENTS},
    {"task_details", by_event_sql, UNCOUNTED},        {"mark_details", by_event_sql, UNCOUNTED},
    {"comm_details", by_event_sql, UNCOUNTED},        {"comm_ops", by_event_sql, UNCOUNTED},
    {"comm_transfers", by_collective_sql, UNCOUNTED}, {"counters", by_source_sql, UNCOUNTED},
    {"memory_samples", by_source_sql, UNCOUNTED},     {"allocations", by_source_sql, UNCOUNTED},
    {"reported_links", by_source_sql, UNCOUNTED},     {"group_members", by_source_sql, UNCOUNTED},
    {"event_totals", by_source_sql, UNCOUNTED},       {"step_breakdown", by_source_sql, UNCOUNTED},
    {"comm_matrix", by_source_sql, UNCOUNTED},
};

int td_merge_records(td_ids *ids, td_map *tagged, td_summary *summary) {
    int rc = td_db_execute(ids->shard, note_moments_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK) rc = td_merge_trends(ids, tagged);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(tables); i++) {
        td_copy copy = {.table = tables[i].name, .from = tables[i].from};
        rc = td_copy_rows(ids, &copy);
        if (tables[i].tally == EVENTS) summary->events += copy.rows;
        if (tables[i].tally == CHECKS) summary->checks += copy.rows;
    }
    return rc;
}
