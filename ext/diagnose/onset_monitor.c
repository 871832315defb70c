/* The earliest non-finite row of a monitor. It sees modules and parameters, not operators. */
#include "ext/diagnose/onset.h"
#include "ext/diagnose/queries.sql.h"
#include "loaders/base/buffer.h"

#include <stdlib.h>

typedef struct sighting {
    td_site site;
    bool is_nan;
} sighting;

typedef struct sightings {
    sighting *items;
    size_t count, capacity;
    td_arena texts;
} sightings;

/* A target of a pass is <module>.<side>, where the side may have a number: input_1, grad_output.0.
 * Tells whether the module was given the tensor, and did not make it. */
static bool is_given(const td_site *site, td_text *module) {
    *module = site->target;
    td_text side = td_text_take_last(module, '.');
    if (td_text_is_digits(side)) side = td_text_take_last(module, '.');
    return td_text_has(side, site->stage == TD_ACTIVATIONS ? "input" : "output");
}

static const sighting *find_given(const sightings *all, const td_site *made) {
    td_text module;
    (void)is_given(made, &module);
    for (const sighting *other = all->items; other < all->items + all->count; other++) {
        const td_site *site = &other->site;
        td_text its_module;
        if (site->stage == made->stage && site->micro_step == made->micro_step &&
            site->vpp_stage == made->vpp_stage && is_given(site, &its_module) &&
            td_text_equal(its_module, module))
            return other;
    }
    return NULL;
}

static bool is_earlier(const td_site *a, const td_site *b) {
    int order = td_site_compare(a, b);
    if (order != 0) return order < 0;
    /* The backward pass reaches the last parameter first. */
    bool is_gradient = a->stage == TD_OWN_GRADIENTS || a->stage == TD_REDUCED_GRADIENTS;
    if (a->micro_step != b->micro_step) return a->micro_step < b->micro_step;
    return is_gradient ? a->position > b->position : a->position < b->position;
}

static int describe(const sightings *all, td_arena *arena, td_onset *onset) {
    static const td_cause causes[] = {
        [TD_ANY_STAGE] = TD_FIRST_OUTPUT,    [TD_WEIGHTS] = TD_IN_PARAMETER,
        [TD_ACTIVATIONS] = TD_FIRST_OUTPUT,  [TD_ACTIVATION_GRADIENTS] = TD_FIRST_OUTPUT,
        [TD_OWN_GRADIENTS] = TD_IN_GRADIENT, [TD_REDUCED_GRADIENTS] = TD_RECEIVED,
        [TD_MOMENTS] = TD_IN_OPTIMIZER,      [TD_UPDATED_WEIGHTS] = TD_IN_OPTIMIZER,
    };
    const sighting *first = all->items;
    for (const sighting *other = first + 1; other < all->items + all->count; other++)
        if (is_earlier(&other->site, &first->site)) first = other;
    const sighting *given =
        td_stage_is_pass(first->site.stage) ? find_given(all, &first->site) : NULL;
    if (given) first = given;

    onset->cause = given ? TD_IN_INPUT : causes[first->site.stage];
    onset->is_nan = first->is_nan;
    onset->site = first->site;
    td_site *site = &onset->site;
    if (!td_arena_keep(arena, &site->metric) || !td_arena_keep(arena, &site->target))
        return SQLITE_NOMEM;
    site->name = onset->op = site->target;
    site->layer = TD_NO_TEXT;
    (void)is_given(site, &onset->module);
    return SQLITE_OK;
}

static int add_sighting(td_db *db, sightings *all, td_row_key key, bool is_nan) {
    if (!TD_RESERVE(all->items, all->capacity, all->count + 1)) return SQLITE_NOMEM;
    sighting *added = &all->items[all->count++];
    added->is_nan = is_nan;
    return td_site_find(db, key, &all->texts, &added->site);
}

int td_find_monitor_onset(td_db *db, td_arena *arena, td_onset *onset) {
    sightings all = {0};
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, nonfinite_rows_sql, TD_TUPLE(td_int(onset->rank), td_int(onset->step)),
                         &row);
    while (rc == SQLITE_ROW) {
        td_row_key key = {onset->rank, onset->step, td_column_int(row, 0), td_column_int(row, 1)};
        rc = add_sighting(db, &all, key, td_column_int(row, 2) == 1);
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    rc = td_done(rc);
    if (rc == SQLITE_OK && all.count > 0) rc = describe(&all, arena, onset);
    free(all.items);
    td_arena_free(&all.texts);
    return rc;
}
