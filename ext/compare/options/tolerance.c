#include "ext/compare/options/tolerance.h"

/* The narrow types get a few units of their last place. The wide ones get far more, because their
 * error comes from the order of long sums. */
const td_tolerances td_default_tolerances = {
    .of = {[TD_DOUBLE] = 1e-9,
           [TD_SINGLE] = 1e-4,
           [TD_HALF] = 1e-2,
           [TD_BFLOAT] = 3e-2,
           [TD_MINIFLOAT] = 0.25},
};

td_precision td_precision_of(const td_dtype *type) {
    static const struct {
        const char *name;
        td_precision precision;
    } types[] = {{"float32", TD_SINGLE},   {"bfloat16", TD_BFLOAT}, {"float16", TD_HALF},
                 {"float64", TD_DOUBLE},   {"complex32", TD_HALF},  {"complex64", TD_SINGLE},
                 {"complex128", TD_DOUBLE}};
    for (size_t i = 0; type && i < sizeof types / sizeof *types; i++)
        if (strcmp(type->name, types[i].name) == 0) return types[i].precision;
    return type && strcmp(type->family, "float") == 0 ? TD_MINIFLOAT : TD_NOT_ROUNDED;
}
