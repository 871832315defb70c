#include "ext/compare/tensor/pair.h"

#include "ext/compare/tensor/sums.h"
#include "loaders/read/tensor/tiles.h"

#include <float.h>
#include <math.h>

enum { TARGET, GOLDEN };

typedef struct measurement {
    td_tensor tensors[2];
    td_sums sums;
    double first[2]; /* the first number of the latest run: all there is of a scalar */
    td_error err;
} measurement;

/* msprobe widens bfloat16 and float8 to float32, and keeps float16. */
static bool is_single(const td_element *element) {
    return !element->is_integer && element->part_size <= (int)sizeof(float);
}

static bool is_half(const td_tensor *tensor) {
    return strcmp(tensor->element->name, "float16") == 0;
}

static double to_float16(double magnitude) {
    enum { FRACTION_BITS = 10, LARGEST = 65504 };
    if (magnitude == 0 || !isfinite(magnitude)) return magnitude;
    double unit = ldexp(1, ilogb(magnitude) - FRACTION_BITS);
    double nearest = nearbyint(magnitude / unit) * unit;
    return nearest > LARGEST ? INFINITY : nearest;
}

/* A number too large to have so many decimals stays as it is. */
static double round_to(double number, double scale) {
    return fabs(number) * scale < 0x1p52 ? nearbyint(number * scale) / scale : number;
}

static double cosine(double products, double target_norm, double golden_norm) {
    if (target_norm <= DBL_EPSILON && golden_norm <= DBL_EPSILON) return 1;
    if (target_norm <= DBL_EPSILON || golden_norm <= DBL_EPSILON) return NAN;
    double result = round_to(products / (target_norm * golden_norm), 1e12);
    return result > 0.9999 ? round_to(result, 1e6) : result;
}

static void set_scalar_metrics(const measurement *self, td_element_metrics *metrics) {
    double target = self->first[TARGET];
    double golden = self->first[GOLDEN];
    double difference = fabs(target - golden);
    if (is_half(&self->tensors[TARGET]) && is_half(&self->tensors[GOLDEN]))
        difference = to_float16(difference);
    else if (self->sums.is_single)
        difference = (float)difference;
    metrics->max_abs_err = round_to(difference, 1e12);
    metrics->max_rel_err = round_to(td_relative_error(target, golden, self->sums.is_single), 1e12);
}

static void set_tensor_metrics(const td_sums *sums, double numbers, td_tensor_pair *pair) {
    pair->msprobe = (td_element_metrics){
        .cosine = cosine(sums->products, pair->target.norm, pair->golden.norm),
        .euc_dist = pair->distance,
        .max_abs_err = round_to(sums->largest_difference, 1e12),
        .max_rel_err = round_to(sums->largest_error, 1e12),
        .within_1e3 = round_to((numbers - (double)sums->beyond_1e3) / numbers, 1e12),
        .within_5e3 = round_to((numbers - (double)sums->beyond_5e3) / numbers, 1e12),
    };
}

static void set_results(const measurement *self, td_tensor_pair *pair) {
    const td_sums *sums = &self->sums;
    pair->target.norm = sqrt(sums->target_squares);
    pair->golden.norm = sqrt(sums->golden_squares);
    pair->target.largest = sums->largest_target;
    pair->golden.largest = sums->largest_golden;
    pair->distance = sqrt(sums->difference_squares);
    pair->largest_difference = sums->largest_difference;
    pair->nonfinite_mismatches = sums->nonfinite_mismatches;
    pair->opposite_infinities = sums->opposite_infinities;

    int64_t numbers = pair->target.count * self->tensors[TARGET].element->parts;
    if (numbers == 1) {
        pair->status = TD_PAIR_SCALAR;
        set_scalar_metrics(self, &pair->msprobe);
    } else if (sums->nonfinite_mismatches > 0) {
        pair->status = TD_PAIR_NONFINITE_DIFFER;
    } else {
        pair->status = TD_PAIR_COMPARED;
        set_tensor_metrics(sums, (double)numbers, pair);
    }
}

static void add_tile(measurement *self, const td_tiles *tiles) {
    size_t numbers = tiles->count * (size_t)self->tensors[TARGET].element->parts;
    double runs[2][TD_RUN];
    for (size_t first = 0; first < numbers; first += TD_RUN) {
        for (int side = TARGET; side <= GOLDEN; side++) {
            td_tiles_decode(tiles, side, first, runs[side]);
            self->first[side] = runs[side][0];
        }
        td_sums_add(&self->sums, runs[TARGET], runs[GOLDEN]);
    }
}

static int add_tiles(measurement *self, const atomic_bool *cancelled) {
    td_tiles tiles;
    int rc = td_tiles_begin(&tiles, &self->tensors[TARGET], &self->tensors[GOLDEN]);
    while (rc == SQLITE_OK && (rc = td_tiles_next(&tiles, &self->err)) == SQLITE_ROW) {
        add_tile(self, &tiles);
        rc = *cancelled ? SQLITE_INTERRUPT : SQLITE_OK;
    }
    td_tiles_end(&tiles);
    return td_done(rc);
}

static int compare(measurement *self, td_tensor_pair *pair, const atomic_bool *cancelled) {
    const td_tensor *target = &self->tensors[TARGET];
    const td_tensor *golden = &self->tensors[GOLDEN];
    if (target->count == 0) {
        pair->status = TD_PAIR_EMPTY;
        return SQLITE_OK;
    }
    if (!td_shapes_agree(target, golden) || target->element->parts != golden->element->parts) {
        pair->status = TD_PAIR_SHAPES_DIFFER;
        return SQLITE_OK;
    }
    self->sums.is_single = is_single(target->element) && is_single(golden->element);
    int rc = add_tiles(self, cancelled);
    if (rc == SQLITE_OK) set_results(self, pair);
    return rc;
}

static int open_side(td_tensor *tensor, td_pair_side *side, td_error *err) {
    if (side->open) *tensor = *side->open;
    int rc = side->open ? SQLITE_OK : td_tensor_open(tensor, side->path, err);
    if (rc != SQLITE_OK) return rc;
    side->dtype = td_dtype_find(td_text_of(tensor->element->name));
    side->count = tensor->count;
    return SQLITE_OK;
}

int td_pair_measure(td_tensor_pair *pair, const atomic_bool *cancelled) {
    measurement self = {0};
    pair->msprobe = (td_element_metrics){NAN, NAN, NAN, NAN, NAN, NAN};
    int rc = open_side(&self.tensors[TARGET], &pair->target, &self.err);
    if (rc == SQLITE_OK) {
        rc = open_side(&self.tensors[GOLDEN], &pair->golden, &self.err);
        if (rc == SQLITE_OK) rc = compare(&self, pair, cancelled);
        if (!pair->golden.open) td_tensor_close(&self.tensors[GOLDEN]);
    }
    if (!pair->target.open) td_tensor_close(&self.tensors[TARGET]);
    if (rc != TD_DAMAGED && rc != TD_UNREADABLE) return rc;
    pair->status = TD_PAIR_UNREADABLE;
    pair->message = strdup(self.err.message);
    return pair->message ? SQLITE_OK : SQLITE_NOMEM;
}
