#include "ext/compare/output/summary.h"

#include "ext/compare/judge/msprobe_verdict.h"
#include "ext/compare/output/columns.h"
#include "ext/compare/output/columns.sql.h"
#include "ext/compare/output/msprobe_csv.h"
#include "ext/compare/output/setup.h"
#include "loaders/read/json/json_write.h"
#include "loaders/store/transaction.h"

#include <math.h>

enum { MOST_EXAMPLES = 5, MOST_WARNINGS = 20 };

/* What only one run has. */
typedef struct unpaired {
    int64_t items, calls, dumps;
    td_buffer examples; /* the first of those calls, as the elements of a JSON array */
} unpaired;

typedef struct summary {
    td_comparison *comparison;
    td_divergences divergences;
    td_setup setup;
    td_msprobe_csv csv;
    sqlite3_stmt *save;
    td_buffer scratch, *result;

    int64_t dumps, aligned_dumps, calls, matched, unreadable;
    int64_t verdicts[TD_VERDICTS], msprobe_verdicts[TD_VERDICTS];
    unpaired target, golden;
    td_buffer warnings, first_error;
} summary;

static void begin_element(td_buffer *list) {
    if (list->size > 0) td_buffer_add_char(list, ',');
}

static void count_call(unpaired *side, const td_op *op) {
    if (side->calls++ >= MOST_EXAMPLES) return;
    begin_element(&side->examples);
    td_json_write_string(&side->examples, op->key);
}

static void warn(summary *self, const char *message) {
    if (self->unreadable++ >= MOST_WARNINGS) return;
    begin_element(&self->warnings);
    td_buffer_add_char(&self->warnings, '{');
    td_json_write_string_member(&self->warnings, "message", message);
    td_buffer_add_char(&self->warnings, '}');
}

static void count_match(summary *self, const td_match *match) {
    if (match->target) self->msprobe_verdicts[td_msprobe_verdict(match)]++;
    if (td_match_is_unreadable(match)) warn(self, match->files->message);
    if (td_is_matched(match)) {
        self->matched++;
        if (self->verdicts[match->verdict]++ == 0 && match->verdict == TD_ERROR)
            td_buffer_add(&self->first_error, td_match_leaf(match)->name);
    } else {
        (match->target ? &self->target : &self->golden)->items++;
    }
}

static int save_match(summary *self, const td_op_matches *call, const td_match *match) {
    td_db *db = &self->comparison->target.db;
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < TD_MATCH_COLUMNS; i++) {
        td_column_value value = td_match_column(call, match, i, &self->scratch);
        rc = isnan(value.real) ? td_db_bind(self->save, i + 1, value.field)
                               : sqlite3_bind_double(self->save, i + 1, value.real);
    }
    if (self->scratch.failed) return SQLITE_NOMEM;
    return rc == SQLITE_OK ? td_db_finish(db, self->save) : td_db_check(db, rc);
}

static int add_op(summary *self, const td_op_matches *call, bool is_shared) {
    if (is_shared && call->op && !call->golden_op) count_call(&self->target, call->op);
    if (is_shared && call->golden_op && !call->op) count_call(&self->golden, call->golden_op);
    self->calls += call->op && call->golden_op;
    bool has_diverged = td_divergences_have(&self->divergences, call->rank_step.rank);
    int rc = td_divergences_watch(&self->divergences, call);
    if (rc == SQLITE_OK && is_shared) rc = td_setup_watch(&self->setup, call, has_diverged);
    TD_EACH_MATCH (match, call) {
        count_match(self, match);
        if (rc == SQLITE_OK && self->save) rc = save_match(self, call, match);
    }
    return rc == SQLITE_OK && self->comparison->options.output
               ? td_msprobe_csv_add(&self->csv, call)
               : rc;
}

static int add_dump_pair(summary *self, td_dump_pair dump_pair) {
    td_comparison *comparison = self->comparison;
    bool has_target = td_run_has(&comparison->target, dump_pair.target);
    bool has_golden = td_run_has(&comparison->golden, dump_pair.golden);
    const td_op_matches *call = NULL;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_comparison_next_op(comparison, &call)) == SQLITE_ROW)
        rc = add_op(self, call, has_target && has_golden);
    self->dumps += has_target && has_golden;
    self->aligned_dumps += comparison->lockstep.pairing.was_aligned;
    self->target.dumps += !has_golden;
    self->golden.dumps += !has_target;
    return td_done(rc);
}

static void write_list(td_buffer *out, const char *key, const td_buffer *elements) {
    td_json_write_key(out, td_text_of(key));
    td_buffer_add_char(out, '[');
    td_buffer_add(out, td_buffer_text(elements));
    td_buffer_add_char(out, ']');
    out->failed |= elements->failed;
}

static void write_unpaired(td_buffer *out, const char *key, const unpaired *side) {
    td_json_write_key(out, td_text_of(key));
    td_buffer_add_char(out, '{');
    td_json_write_int_member(out, "dumps", side->dumps);
    td_json_write_int_member(out, "calls", side->calls);
    write_list(out, "first_calls", &side->examples);
    td_buffer_add_char(out, '}');
}

static void write_divergence(td_buffer *list, const td_divergence *divergence) {
    begin_element(list);
    td_buffer_add_char(list, '{');
    for (int i = 0; i < TD_DIVERGENCE_COLUMNS; i++) {
        td_field field = td_divergence_column(divergence, i);
        if (field.text.data)
            td_json_write_string_member(list, td_divergence_column_names[i], field.text.data);
        if (field.integer != TD_NO_INT)
            td_json_write_int_member(list, td_divergence_column_names[i], field.integer);
    }
    td_buffer_add_char(list, '}');
}

static void write_flag(td_buffer *out, const char *key, bool value) {
    td_json_write_key(out, td_text_of(key));
    td_buffer_add_string(out, value ? "true" : "false");
}

static void write_summary(summary *self, td_buffer *out) {
    const td_comparison *comparison = self->comparison;
    const td_compare_options *options = &comparison->options;
    td_method method = options->pairing;
    if (method == TD_AUTOMATIC) method = self->aligned_dumps > 0 ? TD_ALIGNED : TD_EXACT;
    td_json_write_string_member(out, "mode", td_mode_names[options->mode]);
    td_json_write_string_member(out, "pairing", td_method_names[method]);
    write_flag(out, "frameworks_differ",
               comparison->target.is_mindspore != comparison->golden.is_mindspore);
    write_flag(out, "mappings_assumed", options->mappings.are_assumed);
    td_json_write_int_member(out, "dumps", self->dumps);
    td_json_write_int_member(out, "calls", self->calls);
    td_json_write_int_member(out, "matched", self->matched);
    td_json_write_int_member(out, "target_only", self->target.items);
    td_json_write_int_member(out, "golden_only", self->golden.items);
    for (td_verdict verdict = TD_PASS; verdict < TD_VERDICTS; verdict++)
        td_json_write_int_member(out, td_verdict_names[verdict], self->verdicts[verdict]);
    td_json_write_int_member(out, "msprobe_warning", self->msprobe_verdicts[TD_WARNING]);
    td_json_write_int_member(out, "msprobe_error", self->msprobe_verdicts[TD_ERROR]);
    if (self->first_error.size > 0)
        td_json_write_string_member(out, "first_error", td_buffer_string(&self->first_error));
    out->failed |= self->first_error.failed;
    write_unpaired(out, "extra", &self->target);
    write_unpaired(out, "missing", &self->golden);
    if (self->divergences.compared == 0)
        td_json_write_string_member(out, "failure", TD_NOTHING_COMPARED);

    td_setup_write(&self->setup, out);
    self->scratch.size = 0;
    for (size_t i = 0; i < self->divergences.count; i++)
        write_divergence(&self->scratch, &self->divergences.found[i]);
    write_list(out, "divergences", &self->scratch);
    write_list(out, "files", &self->csv.written);
    write_list(out, "warnings", &self->warnings);
    td_json_write_int_member(out, "more_warnings",
                             self->unreadable > MOST_WARNINGS ? self->unreadable - MOST_WARNINGS
                                                              : 0);
    td_json_end_object(out);
}

static int compare(td_db *db, void *context) {
    summary *self = context;
    td_dump_pair dump_pair;
    int rc = SQLITE_OK;
    if (self->comparison->options.save) {
        rc = td_db_execute(db, "DELETE FROM main.comparison", TD_EMPTY_TUPLE);
        if (rc == SQLITE_OK) rc = td_db_prepare(db, save_match_sql, &self->save);
    }
    while (rc == SQLITE_OK &&
           (rc = td_comparison_next_dump_pair(self->comparison, &dump_pair)) == SQLITE_ROW)
        rc = add_dump_pair(self, dump_pair);
    td_divergences_sort(&self->divergences);
    if (rc == SQLITE_DONE) rc = td_msprobe_csv_finish(&self->csv);
    if (rc != SQLITE_OK) return rc;
    write_summary(self, self->result); /* before the commit, after which nothing may fail */
    return td_buffer_string(self->result) ? SQLITE_OK : SQLITE_NOMEM;
}

static int compare_and_save(summary *self, td_db *db) {
    if (sqlite3_stricmp(self->comparison->target.schema, "main") == 0)
        return td_atomically(db, compare, self);
    return td_fail(db->err, TD_MISUSE, "option save: the target must be the database \"main\"");
}

int td_comparison_summarize(td_comparison *comparison, td_db *db, td_buffer *result) {
    summary self = {.comparison = comparison,
                    .divergences.run = &comparison->target,
                    .csv.comparison = comparison,
                    .result = result};
    int rc = comparison->options.save ? compare_and_save(&self, db) : compare(db, &self);

    td_buffer *buffers[] = {&self.scratch, &self.warnings, &self.first_error, &self.target.examples,
                            &self.golden.examples};
    for (size_t i = 0; i < TD_COUNT(buffers); i++)
        td_buffer_free(buffers[i]);
    td_setup_free(&self.setup);
    td_msprobe_csv_free(&self.csv);
    td_divergences_free(&self.divergences);
    return rc;
}
