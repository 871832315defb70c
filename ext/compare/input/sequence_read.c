#include "ext/compare/input/sequence_read.h"

#include "ext/compare/input/argument.h"
#include "ext/compare/input/run.sql.h"
#include "loaders/base/number.h"
#include "loaders/read/input.h"

#include <math.h>
#include <stdlib.h>

enum { SPOOL_BYTES = 16 << 20, MOST_FORM_BYTES = 8 << 20, MOST_ARENA_BYTES = 1 << 20 };

/* The columns of select_ops and select_tensors. */
enum { SEQ, SOURCE, STACK, KEY, PARENT, ARGUMENTS };
enum {
    STATISTICS = SOURCE + 1,
    NAN_MASK = STATISTICS + TD_LEAF_STATISTICS,
    FORM,
    POSITION,
    ROLE,
    NAME,
    CHECKSUM,
    FILE_NAME,
    EXTRA
};

typedef struct reader {
    td_run *run;
    sqlite3_stmt *tensor; /* the next one, or NULL */
    td_op op;
    size_t capacity; /* of its leaves */
    int64_t time;
    td_map forms; /* a form's id to a leaf that has only that form */
    td_arena arena;
    td_buffer json;
    td_json_parser parser;
} reader;

static double count_elements(td_text shape) {
    double count = 1;
    td_text_cut_prefix(&shape, "[");
    td_text_cut_suffix(&shape, "]");
    for (int64_t length; shape.data;)
        if (td_parse_digits(td_text_take_first(&shape, ','), &length)) count *= (double)length;
    return fmin(count, (double)TD_INT_LIMIT);
}

static int read_form(reader *self, int64_t id, td_leaf *leaf) {
    td_leaf *form = td_map_put(&self->forms, TD_KEY(id), sizeof *form);
    sqlite3_stmt *row = NULL;
    if (!form) return SQLITE_NOMEM;
    int rc = form->is_tensor
                 ? SQLITE_DONE
                 : td_db_query(&self->run->db, select_form_sql, TD_TUPLE(td_int(id)), &row);
    if (rc == SQLITE_ROW) {
        rc = td_column_keep(row, 0, &self->forms.arena, &form->dtype);
        if (rc == SQLITE_OK) rc = td_column_keep(row, 1, &self->forms.arena, &form->shape);
        form->requires_grad =
            (int8_t)(td_column_int(row, 2) == TD_NO_INT ? -1 : td_column_int(row, 2));
        form->type = td_dtype_find(form->dtype);
        form->count = count_elements(form->shape);
        td_db_stop(row);
    }
    form->is_tensor = true;
    *leaf = *form;
    return td_done(rc);
}

/* `*value` is NULL if the column is, and lives until the next call. */
static int parse_column(reader *self, sqlite3_stmt *row, int column, const td_json_value **value) {
    static const char padding[TD_INPUT_PADDING];
    td_text json;
    *value = NULL;
    int rc = td_column_text(row, column, &json);
    if (rc != SQLITE_OK || !json.data) return rc;
    self->json.size = 0;
    td_buffer_add(&self->json, json);
    td_buffer_add_bytes(&self->json, padding, sizeof padding);
    if (self->json.failed) return SQLITE_NOMEM;
    td_json_parser_reset(&self->parser, self->json.data + json.size);
    if (td_json_parse_value(&self->parser, self->json.data, TD_NO_TEXT)) {
        *value = self->parser.values;
        return SQLITE_OK;
    }
    if (self->parser.failure == SQLITE_NOMEM) return SQLITE_NOMEM;
    return td_fail(self->run->db.err, SQLITE_ERROR, "the JSON stored for %.*s in \"%s\" is damaged",
                   TD_QUOTE(self->op.key), self->run->schema);
}

/* A static graph may list its launches in any order, and in several files. */
static int read_launch(reader *self) {
    const td_json_value *extra = NULL;
    int rc = parse_column(self, self->tensor, EXTRA, &extra);
    const td_json_value *task = td_json_member(extra, "Task ID");
    self->op.is_static = task != NULL;
    self->op.task = td_json_int(task);
    if (!task) return rc;
    self->op.direction = TD_FORWARD;
    self->time = td_json_int(td_json_member(extra, "Timestamp"));
    return rc;
}

static td_role role_called(td_text role) {
    if (td_text_is(role, "output")) return TD_OUTPUT;
    if (td_text_is(role, "parameter")) return TD_PARAMETER;
    if (td_text_is(role, "grad")) return TD_GRAD;
    return td_text_is(role, "debug") ? TD_SAVED : TD_INPUT;
}

static void read_statistics(sqlite3_stmt *row, td_leaf *leaf) {
    leaf->known = (td_statistic_set)sqlite3_column_int(row, NAN_MASK) & TD_DUMP_SET;
    for (int i = 0; i < TD_LEAF_STATISTICS; i++) {
        bool is_number = sqlite3_column_type(row, STATISTICS + i) != SQLITE_NULL;
        leaf->of[i] = is_number ? sqlite3_column_double(row, STATISTICS + i) : NAN;
        if (is_number) leaf->known |= TD_BIT(i);
    }
}

static int read_tensor(reader *self, td_leaf *leaf) {
    sqlite3_stmt *row = self->tensor;
    td_text role = TD_NO_TEXT;
    int rc = read_form(self, td_column_int(row, FORM), leaf);
    if (rc == SQLITE_OK) rc = td_column_text(row, ROLE, &role);
    if (rc == SQLITE_OK) rc = td_column_keep(row, NAME, &self->arena, &leaf->name);
    if (rc == SQLITE_OK) rc = td_column_keep(row, CHECKSUM, &self->arena, &leaf->checksum);
    if (rc == SQLITE_OK) rc = td_column_keep(row, FILE_NAME, &self->arena, &leaf->file);
    if (rc != SQLITE_OK) return rc;
    if (!leaf->name.data || leaf->name.size < self->op.key.size) leaf->name = self->op.key;
    leaf->role = role_called(role);
    leaf->position = sqlite3_column_int(row, POSITION);
    read_statistics(row, leaf);
    return self->op.count == 0 ? read_launch(self) : SQLITE_OK;
}

/* Where the next tensor stands: before the current op, in it, or after it. */
static int place_tensor(const reader *self) {
    int order = td_compare_ints(sqlite3_column_int64(self->tensor, SEQ), self->op.seq);
    return order ? order
                 : td_compare_ints(sqlite3_column_int64(self->tensor, SOURCE), self->op.source_id);
}

static int read_tensors(reader *self) {
    td_op *op = &self->op;
    for (int order; self->tensor && (order = place_tensor(self)) <= 0;) {
        if (!TD_RESERVE(op->leaves, self->capacity, op->count + 1)) return SQLITE_NOMEM;
        int rc = order == 0 ? read_tensor(self, &op->leaves[op->count]) : SQLITE_OK;
        op->count += order == 0;
        if (rc == SQLITE_OK) rc = td_db_next(&self->run->db, self->tensor);
        if (rc == SQLITE_DONE) self->tensor = NULL;
        if (rc != SQLITE_ROW) return td_done(rc);
    }
    return SQLITE_OK;
}

static int by_position(const void *a, const void *b) {
    return td_compare_ints(((const td_leaf *)a)->position, ((const td_leaf *)b)->position);
}

static int by_role(const void *left, const void *right) {
    const td_leaf *a = left, *b = right;
    return a->role != b->role ? td_compare_ints(a->role, b->role) : by_position(a, b);
}

static void sort_leaves(td_op *op, int (*compare)(const void *, const void *)) {
    bool is_sorted = true;
    for (size_t i = 1; is_sorted && i < op->count; i++)
        is_sorted = compare(&op->leaves[i - 1], &op->leaves[i]) <= 0;
    if (!is_sorted) qsort(op->leaves, op->count, sizeof *op->leaves, compare);
}

/* The arguments are stored in order, and have the positions that the tensors leave free. */
static int read_arguments(reader *self, const td_json_value *arguments) {
    td_op *op = &self->op;
    size_t tensors = op->count, passed = 0;
    int32_t position = 0;
    sort_leaves(op, by_position);
    TD_JSON_EACH (member, arguments) {
        for (; passed < tensors && op->leaves[passed].position <= position; passed++)
            position++;
        if (!TD_RESERVE(op->leaves, self->capacity, op->count + 1)) return SQLITE_NOMEM;
        int rc = td_argument_read(op, member, &self->arena, &op->leaves[op->count]);
        if (rc != SQLITE_OK) return rc;
        op->leaves[op->count++].position = position++;
    }
    return SQLITE_OK;
}

static int read_op(reader *self, sqlite3_stmt *row) {
    td_op *op = &self->op;
    const td_json_value *arguments = NULL;
    if (td_map_bytes(&self->forms) > MOST_FORM_BYTES) td_map_free(&self->forms);
    if (self->arena.bytes > MOST_ARENA_BYTES) td_arena_free(&self->arena);
    *op = (td_op){.seq = td_column_int(row, SEQ),
                  .source_id = td_column_int(row, SOURCE),
                  .stack_id = td_column_int(row, STACK),
                  .leaves = op->leaves};
    int rc = td_column_text(row, KEY, &op->key);
    op->direction = td_dump_key_direction(op->key);
    self->time = op->direction == TD_DEBUG ? INT64_MAX : 0; /* their time is unknown */

    if (rc == SQLITE_OK) rc = td_column_text(row, PARENT, &op->parent);
    if (rc == SQLITE_OK) rc = read_tensors(self);
    if (rc == SQLITE_OK) rc = parse_column(self, row, ARGUMENTS, &arguments);
    if (rc == SQLITE_OK && td_json_is(arguments, TD_JSON_OBJECT))
        rc = read_arguments(self, arguments);
    if (rc == SQLITE_OK) sort_leaves(op, by_role);
    return rc;
}

int td_sequence_read(td_sequence *sequence, td_run *run, td_rank_step rank_step) {
    *sequence = (td_sequence){.run = run, .spool = {.budget = SPOOL_BYTES, .err = run->db.err}};
    reader self = {.run = run};
    sqlite3_stmt *row = NULL;
    td_tuple where = TD_TUPLE(td_int(rank_step.rank), td_int(rank_step.step));
    int rc = td_db_query(&run->db, select_tensors_sql, where, &self.tensor);
    if (rc != SQLITE_ROW) self.tensor = NULL;
    if (rc == SQLITE_ROW || rc == SQLITE_DONE)
        rc = td_db_query(&run->db, select_ops_sql, where, &row);
    while (rc == SQLITE_ROW) {
        rc = read_op(&self, row);
        if (rc == SQLITE_OK) rc = td_sequence_add(sequence, &self.op, self.time);
        if (rc == SQLITE_OK) rc = td_db_next(&run->db, row);
    }
    td_sequence_sort(sequence);

    td_db_stop(self.tensor);
    td_db_stop(row);
    free(self.op.leaves);
    td_map_free(&self.forms);
    td_arena_free(&self.arena);
    td_buffer_free(&self.json);
    td_json_parser_free(&self.parser);
    return td_done(rc);
}
