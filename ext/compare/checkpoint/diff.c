#include "ext/compare/checkpoint/diff.h"

#include "ext/compare/tensor/workers.h"
#include "loaders/base/number.h"
#include "loaders/read/tensor/tiles.h"

#include <math.h>
#include <stdlib.h>

enum { TARGET, GOLDEN, SIDES };
enum { BATCH = 256 }; /* the pairs that the workers get at a time */

static const char *const statuses[] = {
    [TD_DIFFERS_IN_NONFINITE] = "non-finite positions differ",
    [TD_DIFFERS_IN_SHAPE] = "shapes differ",
    [TD_DIFFERS_IN_VALUES] = "values differ",
    [TD_ONLY_IN_TARGET] = "only in target",
    [TD_ONLY_IN_GOLDEN] = "only in golden",
    [TD_NOT_READ] = "not read",
    [TD_DIFFERS_IN_DTYPE] = "dtypes differ",
};

/* The tensors of one name. Either may be NULL. */
typedef struct namesakes {
    const td_saved_tensor *saved[SIDES];
    size_t place;
} namesakes;

typedef struct batch {
    size_t count;
    namesakes names[BATCH];
    td_tensor tensors[BATCH][SIDES];
    td_tensor_pair pairs[BATCH];
} batch;

static int describe(td_checkpoint_diff *self, int side, const td_saved_tensor *saved,
                    td_text *text) {
    *text = td_text_of(saved ? saved->problem : NULL);
    if (!saved || saved->problem) return SQLITE_OK;
    td_tensor tensor;
    td_buffer words = {0};
    td_checkpoint_get(&self->sides[side], saved, &tensor);
    td_buffer_add_string(&words, tensor.element->name);
    td_tensor_write_axes(&tensor, tensor.shape, &words);
    *text = td_buffer_text(&words);
    bool is_kept = !words.failed && td_arena_keep(&self->texts, text);
    td_buffer_free(&words);
    return is_kept ? SQLITE_OK : SQLITE_NOMEM;
}

/* `measured` may be NULL. */
static int add_row(td_checkpoint_diff *self, const namesakes *name, td_difference_kind kind,
                   const td_tensor_pair *measured) {
    if (!TD_RESERVE(self->rows, self->capacity, self->count + 1)) return SQLITE_NOMEM;
    td_tensor_difference *row = &self->rows[self->count++];
    *row = (td_tensor_difference){kind, name->place, .figures = {NAN, NAN, NAN}};
    row->texts[TD_NAME_TEXT] = td_map_key(name->saved[name->saved[TARGET] ? TARGET : GOLDEN]);
    row->texts[TD_STATUS_TEXT] = td_text_of(statuses[kind]);
    if (measured) {
        double distance = measured->distance;
        row->figures[TD_REL_ERR] = distance == 0 ? 0 : distance / measured->golden.norm;
        row->figures[TD_MAX_ABS_ERR] = measured->largest_difference;
        row->figures[TD_COSINE] = measured->msprobe.cosine;
    }
    int rc = describe(self, TARGET, name->saved[TARGET], &row->texts[TD_TARGET_TEXT]);
    if (rc != SQLITE_OK) return rc;
    return describe(self, GOLDEN, name->saved[GOLDEN], &row->texts[TD_GOLDEN_TEXT]);
}

static int judge(td_checkpoint_diff *self, const namesakes *name, const td_tensor_pair *pair) {
    if (pair->nonfinite_mismatches + pair->opposite_infinities > 0)
        return add_row(self, name, TD_DIFFERS_IN_NONFINITE, pair);
    if (pair->largest_difference > 0) return add_row(self, name, TD_DIFFERS_IN_VALUES, pair);
    if (name->saved[TARGET]->element == name->saved[GOLDEN]->element) return SQLITE_OK;
    return add_row(self, name, TD_DIFFERS_IN_DTYPE, pair);
}

/* A damaged storage may be that of other tensors too, so it ends the comparison. */
static int measure(td_checkpoint_diff *self, batch *waiting, int threads, td_db *host) {
    int rc = td_tensor_pairs_measure(waiting->pairs, waiting->count, threads, host);
    for (size_t i = 0; rc == SQLITE_OK && i < waiting->count; i++) {
        const td_tensor_pair *pair = &waiting->pairs[i];
        rc = pair->message ? td_fail(host->err, SQLITE_ERROR, "%s", pair->message)
                           : judge(self, &waiting->names[i], pair);
    }
    td_tensor_pairs_clear(waiting->pairs, waiting->count);
    waiting->count = 0;
    return rc;
}

/* Unlike in a dump, an axis of length 1 counts: the model would refuse to load such a tensor. */
static bool have_same_shape(const td_tensor *a, const td_tensor *b) {
    return a->axes == b->axes && a->element->parts == b->element->parts &&
           memcmp(a->shape, b->shape, (size_t)a->axes * sizeof *a->shape) == 0;
}

/* Adds a row if the layouts tell enough, and else puts the pair into the batch. */
static int take(td_checkpoint_diff *self, const namesakes *name, batch *waiting) {
    if (!name->saved[GOLDEN]) return add_row(self, name, TD_ONLY_IN_TARGET, NULL);
    if (name->saved[TARGET]->problem || name->saved[GOLDEN]->problem)
        return add_row(self, name, TD_NOT_READ, NULL);
    td_tensor *tensors = waiting->tensors[waiting->count];
    for (int side = 0; side < SIDES; side++)
        td_checkpoint_get(&self->sides[side], name->saved[side], &tensors[side]);
    if (!have_same_shape(&tensors[TARGET], &tensors[GOLDEN]))
        return add_row(self, name, TD_DIFFERS_IN_SHAPE, NULL);

    int rc = SQLITE_OK;
    for (int side = 0; rc == SQLITE_OK && side < SIDES && tensors[side].count > 0; side++)
        rc = td_checkpoint_check_once(&self->sides[side], &tensors[side]);
    waiting->names[waiting->count] = *name;
    waiting->pairs[waiting->count++] =
        (td_tensor_pair){.target.open = &tensors[TARGET], .golden.open = &tensors[GOLDEN]};
    return rc;
}

static int pair_by_name(td_checkpoint_diff *self, batch *waiting, int threads, td_db *host) {
    const td_map *targets = &self->sides[TARGET].tensors, *goldens = &self->sides[GOLDEN].tensors;
    int rc = SQLITE_OK;
    for (const void *each = td_map_first(targets); rc == SQLITE_OK && each;
         each = td_map_next(each)) {
        namesakes name = {{each, td_map_find(goldens, td_map_key(each))}, self->names++};
        rc = take(self, &name, waiting);
        if (rc == SQLITE_OK && waiting->count == BATCH) rc = measure(self, waiting, threads, host);
    }
    for (const void *each = td_map_first(goldens); rc == SQLITE_OK && each;
         each = td_map_next(each))
        if (!td_map_find(targets, td_map_key(each)))
            rc = add_row(self, &(namesakes){{NULL, each}, self->names++}, TD_ONLY_IN_GOLDEN, NULL);
    return rc == SQLITE_OK ? measure(self, waiting, threads, host) : rc;
}

/* An error that overflowed into NaN is as bad as any. */
static double error_of(const td_tensor_difference *row) {
    return isnan(row->figures[TD_REL_ERR]) ? INFINITY : row->figures[TD_REL_ERR];
}

static int worst_first(const void *first, const void *second) {
    const td_tensor_difference *a = first, *b = second;
    if (a->kind != b->kind) return td_compare_ints(a->kind, b->kind);
    if (error_of(a) != error_of(b)) return error_of(a) > error_of(b) ? -1 : 1;
    return td_compare_ints((int64_t)a->place, (int64_t)b->place);
}

int td_checkpoints_compare(td_checkpoint_diff *self, const char *const paths[2], int threads,
                           td_db *host) {
    int rc = SQLITE_OK;
    for (int side = 0; rc == SQLITE_OK && side < SIDES; side++)
        rc = td_checkpoint_open(&self->sides[side], paths[side], host->err);
    if (rc != SQLITE_OK) return rc == SQLITE_NOMEM ? rc : SQLITE_ERROR;
    batch *waiting = calloc(1, sizeof *waiting);
    if (!waiting) return SQLITE_NOMEM;
    rc = pair_by_name(self, waiting, threads, host);
    free(waiting);
    if (rc == SQLITE_OK && self->count > 0)
        qsort(self->rows, self->count, sizeof *self->rows, worst_first);
    return rc;
}

void td_checkpoint_diff_free(td_checkpoint_diff *self) {
    for (int side = 0; side < SIDES; side++)
        td_checkpoint_close(&self->sides[side]);
    free(self->rows);
    td_arena_free(&self->texts);
}
