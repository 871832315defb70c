#include "ext/compat/msprof/query.h"

#include "ext/compat/msprof/output.h"
#include "ext/compat/msprof/queries/communication.sql.h"
#include "ext/compat/msprof/queries/query.sql.h"
#include "ext/export/rows.h"
#include "ext/export/text_file.h"
#include "loaders/base/path.h"

/* By --data-type. */
static const struct report {
    const char *subject;
    const char *sql;     /* NULL for data that trenddb does not hold */
    const char *prelude; /* a script, or NULL */
} reports[] = {
    {"the cluster", query_cluster_sql, NULL},
    {"the step trace", query_steps_sql, NULL},
    {"FLOPs", NULL, NULL},
    {"data preparation", NULL, NULL},
    {"parallel tuning", NULL, NULL},
    {"parallel data", NULL, NULL},
    {"communication", query_communication_sql, define_communication_sql},
    {"the communication matrix", query_matrix_sql, define_communication_sql},
};

static const char *name_of(const td_collection *collection) {
    return td_path_name(td_text_of(collection->path), 0).data;
}

static int find_rank(td_collection *collection, int64_t *rank) {
    return td_db_select_int(&collection->db, "SELECT rank FROM collection", TD_EMPTY_TUPLE, rank);
}

static int add_to_cluster(td_collection *collection) {
    static const struct {
        const char *name, *script;
    } files[TD_CLUSTER_FILES] = {{"cluster_rank", add_cluster_ranks_sql},
                                 {"cluster_step_trace", add_cluster_steps_sql}};
    td_msprof *run = collection->run;
    int64_t rank;
    int rc = find_rank(collection, &rank);
    if (rc == SQLITE_OK && rank < 0)
        rc = td_summary_note(&run->summary, collection->path, TD_WARN_UNSURE_PLACE,
                             "it tells no rank, and is listed as rank -1");
    for (int i = 0; rc == SQLITE_OK && i < TD_CLUSTER_FILES; i++)
        rc =
            td_new_database_fill(&run->cluster[i], collection,
                                 td_msprof_format(run, "%s/sqlite/%s.db", run->root, files[i].name),
                                 td_msprof_format(run, files[i].script, name_of(collection)));
    return rc;
}

int td_msprof_import(td_collection *collection) {
    int64_t events;
    int rc = td_db_select_int(&collection->db, "SELECT count(*) FROM profile_events",
                              TD_EMPTY_TUPLE, &events);
    if (rc != SQLITE_OK) return rc;
    td_list_file(&collection->run->files, collection->database, events);
    return collection->run->options.cluster ? add_to_cluster(collection) : SQLITE_OK;
}

int td_msprof_check_query(td_msprof *run) {
    int64_t type = run->options.data_type;
    if (type == TD_NO_INT || reports[type].sql) return SQLITE_OK;
    return td_fail(
        run->call->db.err, SQLITE_ERROR,
        "trenddb does not hold the data of --data-type %lld, %s; it has the types 0, 1, 6 and 7",
        (long long)type, reports[type].subject);
}

int td_msprof_query(td_collection *collection) {
    static const struct report overview = {"the folders", query_folders_sql, NULL};
    const td_msprof_options *options = &collection->run->options;
    const struct report *report =
        options->data_type == TD_NO_INT ? &overview : &reports[options->data_type];
    td_buffer *rows = &collection->run->rows;
    int64_t rank;
    int rc = find_rank(collection, &rank);
    if (rc != SQLITE_OK || (options->id >= 0 && options->id != rank)) return rc;
    rc = td_collection_choose(collection);
    if (rc == SQLITE_OK && report->prelude)
        rc = td_db_script(&collection->db, "%s", report->prelude);
    if (rc != SQLITE_OK) return rc;

    sqlite3_stmt *row = NULL;
    rc = td_db_query(&collection->db, report->sql,
                     TD_TUPLE(td_str(name_of(collection)), td_int(options->model_id),
                              td_int(options->iteration_id)),
                     &row);
    while (rc == SQLITE_ROW &&
           (rc = td_write_json_row(rows, row, rows->size == 0, "N/A")) == SQLITE_OK)
        rc = td_db_next(&collection->db, row);
    return td_done(rc);
}
