/* A weighted longest common subsequence. Names alone cannot tell which of two calls of mul is the
 * extra one, so a pair also scores for its module, its shapes and the nearness of its values.
 *
 * The table of scores is filled only in a band around the diagonals that the difference in length
 * requires. If even that is too large, it is done in stretches, of which only the first half is
 * trusted. */
#include "ext/compare/pair/align.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CELLS = 64 << 20, /* of a stretch, at two bits each */
    SPARE_CELLS = 8 << 20, /* spent on widening the band */
    LEAST_MARGIN = 64,
    MOST_SHIFT = 5000, /* the longest insertion that a stretch looks across */
};

typedef enum move { SKIP_TARGET, SKIP_GOLDEN, PAIR } move;

/* The ops that are still to be aligned. */
typedef struct op_list {
    td_outline *outline;
    int32_t *all, *next;
    int32_t left;
} op_list;

/* Cell k of row i is about the first i ops of the target and the first i + low + k of the golden.
 */
typedef struct band {
    int32_t rows, low, width;
    uint8_t *moves;
    int32_t *scores; /* of the latest row, with a spare cell after it */
} band;

static void set_move(band *table, int32_t row, int32_t k, move taken) {
    uint32_t cell = (uint32_t)((row - 1) * table->width + k);
    table->moves[cell / 4] |= (uint8_t)(taken << cell % 4 * 2);
}

static move get_move(const band *table, int32_t row, int32_t k) {
    uint32_t cell = (uint32_t)((row - 1) * table->width + k);
    return table->moves[cell / 4] >> cell % 4 * 2 & 3;
}

static const td_op_outline *op_at(const op_list *side, int32_t offset) {
    return &side->outline->ops[side->next[offset]];
}

static void advance(op_list *side, int32_t count) {
    side->next += count;
    side->left -= count;
}

static int32_t smaller(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static int nearness(float a, float b) {
    float gap = fabsf(a - b), size = a + b;
    if (size == 0) return 0;
    return (gap <= size * 0.2F) + (gap <= size * 0.02F) + (gap <= size * 2e-3F) +
           (gap <= size * 1e-5F);
}

static int similarity(const td_op_outline *a, const td_op_outline *b) {
    enum { NAME = 2, SHAPES = 4, VALUES = 4, MODULE = 4, NEARNESS = 3 };
    int score = NAME + NEARNESS * (nearness(a->input_size, b->input_size) +
                                   nearness(a->output_size, b->output_size));
    if (a->shapes == b->shapes) score += SHAPES;
    if (a->values == b->values) score += VALUES;
    return a->module && a->module == b->module ? score + MODULE : score;
}

/* Ties skip, so that of two equal candidates the earlier is paired. */
static void fill_row(band *table, int32_t row, const op_list *target, const op_list *golden) {
    const td_op_outline *op = op_at(target, row - 1);

    int32_t *scores = table->scores;
    int32_t first = row + table->low; /* the column of cell 0 */
    int32_t end = smaller(table->width, golden->left - first + 1);
    int32_t before = first > 0 ? -1 : 0;
    for (int32_t k = first > 0 ? 0 : 1 - first; k < end; k++) {
        const td_op_outline *other = op_at(golden, first + k - 1);
        int32_t paired = td_may_pair(op, other) ? scores[k] + similarity(op, other) : -1;
        int32_t skipped = scores[k + 1] > before ? scores[k + 1] : before;
        move skip = scores[k + 1] > before ? SKIP_TARGET : SKIP_GOLDEN;
        set_move(table, row, k, paired > skipped ? PAIR : skip);
        scores[k] = before = paired > skipped ? paired : skipped;
    }
}

/* Follows the best path back, pairs the ops of its first `trusted` rows, and moves past them. */
static void trace_back(const band *table, int32_t trusted, op_list *target, op_list *golden) {
    int32_t row = table->rows;
    int32_t column = smaller(golden->left, row + table->low + table->width - 1);
    int32_t golden_used = 0;
    while (row > 0 && column > 0) {
        move taken = get_move(table, row, column - row - table->low);
        if (taken == PAIR && row <= trusted) {
            td_pair_ops(target->outline, target->next[row - 1], golden->outline,
                        golden->next[column - 1]);
            if (golden_used == 0) golden_used = column;
        }
        row -= taken != SKIP_GOLDEN;
        column -= taken != SKIP_TARGET;
    }
    advance(target, trusted);
    advance(golden, golden_used);
}

static band plan_band(const op_list *target, const op_list *golden) {
    int32_t margin = SPARE_CELLS / 2 / target->left;
    margin = smaller(margin > LEAST_MARGIN ? margin : LEAST_MARGIN, target->left);
    int32_t length_difference = golden->left - target->left;
    bool fits_whole = abs(length_difference) < MOST_CELLS / target->left - 2 * margin;
    int32_t shift =
        fits_whole ? abs(length_difference) : smaller(abs(length_difference), MOST_SHIFT);
    band table = {.low = length_difference < 0 ? -shift - margin : -margin,
                  .width = shift + 2 * margin + 1};
    table.rows = smaller(smaller(target->left, MOST_CELLS / table.width), golden->left - table.low);
    return table;
}

static int align_stretch(op_list *target, op_list *golden) {
    band table = plan_band(target, golden);
    table.moves = calloc((size_t)table.rows * (size_t)table.width / 4 + 1, 1);
    table.scores = calloc((size_t)table.width + 1, sizeof *table.scores);
    int rc = table.moves && table.scores ? SQLITE_OK : SQLITE_NOMEM;
    if (rc == SQLITE_OK) {
        table.scores[table.width] = -1;
        for (int32_t row = 1; row <= table.rows; row++)
            fill_row(&table, row, target, golden);
        trace_back(&table, table.rows == target->left ? table.rows : (table.rows + 1) / 2, target,
                   golden);
    }
    free(table.moves);
    free(table.scores);
    return rc;
}

static void pair_identical_start(op_list *target, op_list *golden) {
    for (; target->left > 0 && golden->left > 0; advance(target, 1), advance(golden, 1)) {
        const td_op_outline *a = op_at(target, 0), *b = op_at(golden, 0);
        if (!td_may_pair(a, b) || a->values != b->values) return;
        td_pair_ops(target->outline, *target->next, golden->outline, *golden->next);
    }
}

static op_list gather(td_outline *outline, td_direction direction) {
    op_list side = {.outline = outline,
                    .all = calloc((size_t)outline->count + 1, sizeof *side.all)};
    side.next = side.all;
    for (int32_t i = 0; side.all && i < outline->count; i++)
        if (outline->ops[i].direction == direction && outline->ops[i].partner == TD_NO_INDEX)
            side.all[side.left++] = i;
    return side;
}

int td_align(td_outline *target, td_outline *golden, td_direction direction, td_run *run) {
    op_list ours = gather(target, direction), theirs = gather(golden, direction);
    int rc = ours.all && theirs.all ? SQLITE_OK : SQLITE_NOMEM;
    while (rc == SQLITE_OK) {
        pair_identical_start(&ours, &theirs);
        if (ours.left == 0 || theirs.left == 0) break;
        rc = align_stretch(&ours, &theirs);
        if (rc == SQLITE_OK) rc = td_run_check_interrupt(run);
    }
    free(ours.all);
    free(theirs.all);
    return rc;
}
