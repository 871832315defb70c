/* The kind of comparison for two paths that hold dumps. */
#include "ext/compare/kind.h"
#include "ext/compare/output/summary.h"
#include "loaders/base/path.h"

#define DUMP_FORMAT "dump"

typedef struct request {
    td_comparison comparison;
    const td_path_database *golden; /* NULL if it is the target itself */
    td_buffer *result;
} request;

static int holds_dumps(td_path_database *side, bool *holds) {
    return td_path_database_holds(side, "SELECT 1 FROM main.dump_entries", DUMP_FORMAT, holds);
}

/* Ranks and steps that will not be compared need not be loaded. The result borrows from `given`. */
static td_options load_options(const td_compare_options *given) {
    td_options options = {.format = DUMP_FORMAT, .threads = given->threads};
    if (given->pair_ranks.count == 0) options.ranks = given->ranks;
    if (given->pair_steps.count == 0) options.steps = given->steps;
    return options;
}

static int compare_databases(td_db *db, void *context) {
    request *self = context;
    const char *schemas[] = {"main", self->golden ? "golden" : "main"};
    int rc = self->golden ? td_path_database_attach(self->golden, db, "golden") : SQLITE_OK;
    if (rc == SQLITE_OK) rc = td_comparison_open(&self->comparison, db, schemas);
    return rc == SQLITE_OK ? td_comparison_summarize(&self->comparison, db, self->result) : rc;
}

static int compare_dumps(td_call *call, td_path_database sides[TD_SIDES]) {
    td_path_database *target = &sides[TD_TARGET], *golden = &sides[TD_GOLDEN];
    /* A file that is attached to itself cannot be written, and a folder need not be loaded twice.
     */
    bool is_same = td_path_same_file(target->path, golden->path);
    request self = {.golden = is_same ? NULL : golden, .result = &call->result};

    int rc = td_comparison_init(&self.comparison, call->options, true, call->db.err);
    if (rc == SQLITE_OK && self.comparison.options.save && !target->is_database)
        rc = td_fail(call->db.err, TD_MISUSE,
                     "--save needs a database as TARGET; make one with: trenddb load DB %s",
                     target->path);
    td_options options = load_options(&self.comparison.options);
    if (rc == SQLITE_OK)
        rc = td_path_databases_load(sides, is_same ? 1 : TD_SIDES, &options, call->progress);
    if (rc == SQLITE_OK) {
        td_path_databases_write_loads(sides, TD_SIDES, &call->result);
        rc = td_path_database_run(target, compare_databases, &self);
    }
    td_comparison_close(&self.comparison);
    return rc;
}

const td_comparison_kind td_dump_comparison = {"dumps", holds_dumps, compare_dumps};
