/* The kind of comparison for two paths that hold logs or monitor output. */
#include "ext/compare/kind.h"

#include "ext/compare/runs/divergence.h"
#include "ext/compare/runs/queries.sql.h"
#include "ext/glue/json_real.h"
#include "loaders/read/json/json_write.h"

enum { MOST_LISTED = 20 };

typedef struct extent {
    int64_t ranks, last_step;
} extent;

typedef struct request {
    td_run_divergence found;
    extent extents[TD_SIDES];
    const td_path_database *golden;
} request;

static int holds_series(td_path_database *side, bool *holds) {
    int rc = td_path_database_holds(side, holds_series_sql, "monitor", holds);
    if (rc != SQLITE_OK || *holds || side->is_database) return rc;
    return td_path_database_holds(side, holds_series_sql, "curves", holds);
}

static void write_real_member(td_buffer *out, const char *key, double value) {
    td_json_write_key(out, td_text_of(key));
    td_json_write_real(out, value);
}

static void write_series(td_buffer *out, const td_run_series *series) {
    const td_paired_series *compared = &series->compared;
    td_buffer_add_char(out, '{');
    td_json_write_int_member(out, "rank", series->key.rank);
    td_json_write_string_member(out, "metric", series->site.metric.data);
    td_json_write_string_member(out, "target", series->site.target.data);
    if (series->site.layer.data) td_json_write_string_member(out, "layer", series->site.layer.data);
    td_json_write_int_member(out, "steps", compared->steps);
    if (compared->differing > 0)
        td_json_write_int_member(out, "first_difference", compared->first_difference);
    if (compared->finite_steps > 0) {
        write_real_member(out, "mean_error", td_paired_series_mean(compared, compared->error_sum));
        write_real_member(out, "mean_relative_error",
                          td_paired_series_mean(compared, compared->relative_sum));
        write_real_member(out, "max_error", compared->max_error);
        td_json_write_int_member(out, "max_error_step", compared->max_error_step);
    }
    if (compared->parting != TD_NOT_PARTED) {
        td_json_write_int_member(out, "step", compared->parted.step);
        write_real_member(out, "value", compared->parted.value);
        write_real_member(out, "golden_value", compared->parted.golden);
        td_json_write_string_member(out, "reason", td_parting_reason(compared->parting));
    }
    td_buffer_add_char(out, '}');
}

static void write_list(td_buffer *out, const char *key, const td_run_series_list *list) {
    td_json_write_key(out, td_text_of(key));
    td_buffer_add_char(out, '[');
    for (size_t i = 0; i < list->count && i < MOST_LISTED; i++) {
        if (i > 0) td_buffer_add_char(out, ',');
        write_series(out, &list->items[i]);
    }
    td_buffer_add_char(out, ']');
}

/* How far each run reaches, unless the user has chosen a part. */
static void write_extents(td_buffer *out, const request *self) {
    const extent *target = &self->extents[TD_TARGET], *golden = &self->extents[TD_GOLDEN];
    const td_scope *chosen = &self->found.scope;
    if (chosen->ranks.count > 0 || chosen->steps.count > 0) return;
    td_json_write_int_member(out, "target_ranks", target->ranks);
    td_json_write_int_member(out, "golden_ranks", golden->ranks);
    td_json_write_int_member(out, "target_last_step", target->last_step);
    td_json_write_int_member(out, "golden_last_step", golden->last_step);
}

static int write_result(td_buffer *out, const td_run_divergence *found) {
    td_json_write_int_member(out, "paired", found->paired);
    td_json_write_int_member(out, "unpaired", found->unpaired);
    td_json_write_int_member(out, "parted", found->parted_count);
    td_json_write_int_member(out, "first_step", found->first_step);
    td_json_write_int_member(out, "last_step", found->last_step);
    if (found->first_to_differ.compared.differing > 0) {
        td_json_write_key(out, td_text_of("first_to_differ"));
        write_series(out, &found->first_to_differ);
    }
    write_list(out, "losses", &found->losses);
    write_list(out, "divergences", &found->parted);
    td_buffer_add_char(out, '}');
    return td_buffer_string(out) ? SQLITE_OK : SQLITE_NOMEM;
}

static int read_extents(request *self, td_db *db) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, extents_sql, TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    self->extents[TD_TARGET] = (extent){td_column_int(row, 0), td_column_int(row, 1)};
    self->extents[TD_GOLDEN] = (extent){td_column_int(row, 2), td_column_int(row, 3)};
    td_db_stop(row);
    return SQLITE_OK;
}

static int compare_databases(td_db *db, void *context) {
    request *self = context;
    int rc = td_path_database_attach(self->golden, db, "other");
    if (rc == SQLITE_OK) rc = td_run_divergence_find(&self->found, db, "main", "other");
    return rc == SQLITE_OK ? read_extents(self, db) : rc;
}

static int compare_runs(td_call *call, td_path_database sides[TD_SIDES]) {
    request self = {.golden = &sides[TD_GOLDEN]};
    int rc = td_run_divergence_init(&self.found, call->options, call->db.err);
    td_options options = {.steps = self.found.scope.steps, .threads = self.found.threads};
    if (rc == SQLITE_OK) rc = td_path_databases_load(sides, TD_SIDES, &options, call->progress);
    if (rc == SQLITE_OK) rc = td_path_database_run(&sides[TD_TARGET], compare_databases, &self);
    if (rc == SQLITE_OK) {
        td_path_databases_write_loads(sides, TD_SIDES, &call->result);
        write_extents(&call->result, &self);
        rc = write_result(&call->result, &self.found);
    }
    td_run_divergence_free(&self.found);
    return rc;
}

const td_comparison_kind td_run_comparison = {"runs", holds_series, compare_runs};
