/* Follows the non-finite tensors of a dump in the order of execution. A dump does not say which
 * output became which input, so tensors are known again by their extremes.
 *
 * A -inf may be a mask or the logarithm of zero, and an infinity that was filled in may be meant.
 * Such a tensor is a suspect: it is cleared if what takes it in gives finite values, and is the
 * origin if it turns into something worse or is never taken in. */
#include "ext/diagnose/onset.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/scalars/ops.h"
#include "loaders/names/dump_key.h"

#include <math.h>
#include <stdlib.h>

enum { HAS_NAN = 1, HAS_PLUS = 2, HAS_MINUS = 4 };

typedef struct fingerprint {
    double max, min;
    int64_t form_id; /* only where a NaN has hidden the extremes */
} fingerprint;

typedef struct suspect {
    td_onset onset;
    bool is_cleared;
} suspect;

/* Where a tensor comes from: the index of a suspect, or one of these. */
typedef int64_t lineage;
enum { UNKNOWN = -2, HARMLESS = -1 };

typedef struct tensor {
    td_text name;
    bool is_output, is_parameter;
    unsigned has;
    fingerprint print;
} tensor;

/* An entry, with only its non-finite tensors. */
typedef struct entry {
    int64_t seq, source_id;
    td_text op, parent, metric;
    tensor *tensors;
    size_t count, capacity;
    unsigned inputs, outputs; /* what they have between them */
    td_arena texts;
} entry;

typedef struct trail {
    td_arena texts;
    td_map lineages; /* by fingerprint */
    suspect *suspects;
    size_t suspect_count, suspect_capacity;
    td_onset *onset;
    td_text awaited; /* the module that may tell where the onset's input came from */
} trail;

static const tensor *first_tensor(const entry *call, bool is_output) {
    for (size_t i = 0; i < call->count; i++) {
        const tensor *one = &call->tensors[i];
        bool is_mask =
            one->has == HAS_MINUS && (is_output ? call->outputs : call->inputs) != HAS_MINUS;
        if (one->is_output == is_output && !is_mask) return one;
    }
    return NULL;
}

/* A -inf in a gradient is an overflow. */
static bool may_take_mask(const entry *call) {
    td_direction direction = td_dump_key_direction(call->op);
    return direction != TD_BACKWARD && direction != TD_PARAMETERS_GRAD;
}

static const tensor *first_parameter(const entry *call) {
    for (size_t i = 0; i < call->count; i++)
        if (call->tensors[i].is_parameter) return &call->tensors[i];
    return NULL;
}

/* The latest suspect behind the inputs, or the outputs, if there is any. */
static lineage lineage_of(const trail *self, const entry *call, bool is_output) {
    lineage latest = UNKNOWN;
    for (const tensor *one = call->tensors; one < call->tensors + call->count; one++) {
        const lineage *known = td_map_find(&self->lineages, TD_KEY(one->print));
        if (one->is_output == is_output && known && *known > latest) latest = *known;
    }
    return latest;
}

static suspect *suspect_behind(const trail *self, lineage mark) {
    return mark >= 0 && (size_t)mark < self->suspect_count ? &self->suspects[mark] : NULL;
}

static int mark_outputs(trail *self, const entry *call, lineage mark) {
    for (const tensor *one = call->tensors; one < call->tensors + call->count; one++) {
        if (!one->is_output) continue;
        lineage *known = td_map_put(&self->lineages, TD_KEY(one->print), sizeof *known);
        if (!known) return SQLITE_NOMEM;
        *known = mark;
    }
    return SQLITE_OK;
}

static void name_tensor(td_onset *onset, const tensor *one, td_cause cause) {
    onset->cause = cause;
    onset->is_nan = one->has & HAS_NAN;
    onset->site.name = one->name;
}

static void name_entry(td_onset *onset, const entry *call) {
    onset->site.seq = call->seq;
    onset->site.metric = call->metric;
    onset->op = call->op;
    onset->module = td_dump_key_is_module(call->op) ? call->op : call->parent;
}

static int blame(trail *self, const entry *call, const tensor *one, td_cause cause) {
    name_entry(self->onset, call);
    name_tensor(self->onset, one, cause);
    return td_onset_keep(&self->texts, self->onset);
}

static int add_suspect(trail *self, const entry *call, const tensor *output) {
    /* Tensors that cannot be told apart are cleared together. */
    lineage mark = lineage_of(self, call, true);
    const suspect *twin = suspect_behind(self, mark);
    if (twin && !twin->is_cleared) return mark_outputs(self, call, mark);

    if (!TD_RESERVE(self->suspects, self->suspect_capacity, self->suspect_count + 1))
        return SQLITE_NOMEM;
    suspect *added = &self->suspects[self->suspect_count];
    *added = (suspect){.onset = *self->onset};
    name_entry(&added->onset, call);
    name_tensor(&added->onset, output, TD_MADE);
    int rc = td_onset_keep(&self->texts, &added->onset);
    return rc == SQLITE_OK ? mark_outputs(self, call, (lineage)self->suspect_count++) : rc;
}

static int await_parent(trail *self, const entry *call) {
    self->awaited = call->parent;
    return td_arena_keep(&self->texts, &self->awaited) ? SQLITE_OK : SQLITE_NOMEM;
}

/* An input was non-finite though no dumped operator made it so. A module follows its children, and
 * the first around it that has such a parameter, or else finite inputs, is the place. */
static int follow_enclosing_module(trail *self, const entry *call) {
    const tensor *parameter = first_parameter(call);
    self->awaited = TD_NO_TEXT;
    if (parameter) {
        name_tensor(self->onset, parameter, TD_IN_PARAMETER);
    } else if (call->inputs & ~(may_take_mask(call) ? HAS_MINUS : 0U)) {
        return await_parent(self, call);
    } else {
        self->onset->cause = TD_MADE_INSIDE;
        name_entry(self->onset, call);
    }
    return td_onset_keep(&self->texts, self->onset);
}

static int follow_finite_inputs(trail *self, const entry *call, td_op_class class) {
    const tensor *output = first_tensor(call, true);
    bool is_module = td_dump_key_is_module(call->op);
    bool is_forward = td_dump_key_direction(call->op) == TD_FORWARD;
    if (!output->name.data) return blame(self, call, output, TD_FLAGGED);
    if (td_dump_key_direction(call->op) == TD_DEBUG)
        return call->outputs == HAS_MINUS ? SQLITE_OK
                                          : blame(self, call, output, TD_IN_SAVED_VALUE);
    /* A module may only hand on what its children made. */
    if (is_module && lineage_of(self, call, true) != UNKNOWN) return SQLITE_OK;

    bool is_only_minus = is_forward && call->outputs == HAS_MINUS;
    bool is_additive_mask = output->print.max == 0 && (is_module || class == TD_MOVES);
    if (is_only_minus && (class == TD_FILLS || class == TD_COMMUNICATES || is_additive_mask))
        return mark_outputs(self, call, HARMLESS);
    if (class == TD_COMMUNICATES) return blame(self, call, output, TD_RECEIVED);
    bool is_filled_in = is_forward && class == TD_FILLS && !(call->outputs & HAS_NAN);
    return is_only_minus || is_filled_in ? add_suspect(self, call, output)
                                         : blame(self, call, output, TD_MADE);
}

static int follow_suspect(trail *self, const entry *call, suspect *taken) {
    bool is_worse = call->outputs & ~call->inputs;
    if (is_worse) *self->onset = taken->onset;
    taken->is_cleared = call->outputs == 0;
    return mark_outputs(self, call, taken - self->suspects);
}

static int follow(trail *self, const entry *call) {
    if (self->awaited.data)
        return td_text_equal(call->op, self->awaited) ? follow_enclosing_module(self, call)
                                                      : SQLITE_OK;
    td_op_class class = td_op_classify(call->op);
    if (class == TD_ALLOCATES) return mark_outputs(self, call, HARMLESS);
    suspect *taken = suspect_behind(self, lineage_of(self, call, false));
    if (taken) return follow_suspect(self, call, taken);
    if (call->outputs == 0) return SQLITE_OK;
    if (call->inputs == 0) return follow_finite_inputs(self, call, class);
    bool has_mask = call->inputs == HAS_MINUS && may_take_mask(call);
    if (has_mask && call->outputs != HAS_MINUS)
        return blame(self, call, first_tensor(call, true), TD_MADE_BESIDE_MASK);
    /* An unwritten buffer is sliced and viewed too, but nothing computes with it. */
    if (has_mask || class == TD_MOVES || class == TD_FILLS)
        return mark_outputs(self, call, HARMLESS);

    const tensor *parameter = first_parameter(call);
    if (parameter) return blame(self, call, parameter, TD_IN_PARAMETER);
    int rc = blame(self, call, first_tensor(call, false), TD_IN_INPUT);
    return rc == SQLITE_OK ? await_parent(self, call) : rc;
}

enum { SEQ, SOURCE_ID, METRIC, NAME, ROLE, IS_NAN, MAX, MIN, FORM_ID };

static int add_tensor(entry *call, sqlite3_stmt *row) {
    td_text role;
    tensor one = {.print = {sqlite3_column_double(row, MAX), sqlite3_column_double(row, MIN), 0}};
    int rc = td_column_keep(row, NAME, &call->texts, &one.name);
    if (rc == SQLITE_OK) rc = td_column_text(row, ROLE, &role);
    if (rc != SQLITE_OK || td_op_overwrites(call->op, one.name)) return rc;

    one.is_parameter = td_text_is(role, "parameter");
    one.is_output = !one.is_parameter && !td_text_is(role, "input");
    if (one.print.max == INFINITY) one.has |= HAS_PLUS;
    if (one.print.min == -INFINITY) one.has |= HAS_MINUS;
    if (td_column_int(row, IS_NAN) == 1) {
        one.has |= HAS_NAN;
        one.print.form_id = td_column_int(row, FORM_ID);
    }
    *(one.is_output ? &call->outputs : &call->inputs) |= one.has;
    if (!TD_RESERVE(call->tensors, call->capacity, call->count + 1)) return SQLITE_NOMEM;
    call->tensors[call->count++] = one;
    return SQLITE_OK;
}

static int read_keys(td_db *db, const td_onset *place, entry *call) {
    enum { OP, PARENT };
    sqlite3_stmt *row = NULL;
    call->op = call->parent = TD_NO_TEXT;
    int rc = td_db_query(db, entry_keys_sql,
                         TD_TUPLE(td_int(place->rank), td_int(place->step), td_int(call->seq),
                                  td_int(call->source_id)),
                         &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_keep(row, OP, &call->texts, &call->op);
    if (rc == SQLITE_OK) rc = td_column_keep(row, PARENT, &call->texts, &call->parent);
    td_db_stop(row);
    return rc;
}

/* Reads the entry that `row` stands on, and leaves it on the next: SQLITE_ROW or SQLITE_DONE. */
static int read_entry(td_db *db, const td_onset *place, sqlite3_stmt *row, entry *call) {
    td_arena_free(&call->texts);
    call->count = call->inputs = call->outputs = 0;
    call->seq = td_column_int(row, SEQ);
    call->source_id = td_column_int(row, SOURCE_ID);
    int rc = read_keys(db, place, call);
    if (rc == SQLITE_OK) rc = td_column_keep(row, METRIC, &call->texts, &call->metric);
    if (rc != SQLITE_OK) return rc;
    do {
        rc = add_tensor(call, row);
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    } while (rc == SQLITE_ROW && td_column_int(row, SEQ) == call->seq &&
             td_column_int(row, SOURCE_ID) == call->source_id);
    return rc;
}

static int follow_entries(td_db *db, trail *self) {
    const td_onset *onset = self->onset;
    entry call = {0};
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, nonfinite_tensors_sql,
                         TD_TUPLE(td_int(onset->rank), td_int(onset->step)), &row);
    while (rc == SQLITE_ROW && (onset->cause == TD_NO_CAUSE || self->awaited.data)) {
        rc = read_entry(db, onset, row, &call);
        int followed = rc == SQLITE_ROW || rc == SQLITE_DONE ? follow(self, &call) : rc;
        if (followed != SQLITE_OK) rc = followed;
    }
    td_db_stop(row);
    td_arena_free(&call.texts);
    free(call.tensors);
    return rc == SQLITE_ROW ? SQLITE_OK : td_done(rc);
}

static int find_source(td_db *db, td_arena *arena, td_onset *onset) {
    sqlite3_stmt *row = NULL;
    int rc =
        td_db_query(db, source_line_sql,
                    TD_TUPLE(td_int(onset->rank), td_int(onset->step), td_txt(onset->op)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_keep(row, 0, arena, &onset->source);
    td_db_stop(row);
    return rc;
}

/* A suspect that was never cleared explains a value whose maker is otherwise unknown. */
static void blame_open_suspect(const trail *self) {
    td_cause cause = self->onset->cause;
    if (cause != TD_NO_CAUSE && cause != TD_MADE_INSIDE && cause != TD_IN_INPUT) return;
    for (size_t i = 0; i < self->suspect_count; i++) {
        if (self->suspects[i].is_cleared) continue;
        *self->onset = self->suspects[i].onset;
        return;
    }
}

int td_find_dump_onset(td_db *db, td_arena *arena, td_onset *onset) {
    trail self = {.onset = onset};
    int rc = follow_entries(db, &self);
    blame_open_suspect(&self);
    if (rc == SQLITE_OK) rc = td_onset_keep(arena, onset);
    td_map_free(&self.lineages);
    td_arena_free(&self.texts);
    free(self.suspects);
    return rc == SQLITE_OK && onset->cause != TD_NO_CAUSE ? find_source(db, arena, onset) : rc;
}
