/* A fact is a row of any table that loaders fill but trend_data and dump_entries. The registry
 * describes the tables, so one piece of code batches and inserts them all.
 *
 * A loader gives a fact's rank and step, and then its other columns but source_id, in the order of
 * the schema. It may leave out the last ones, if it does so in every row. Some need a special form:
 *     a REAL                   td_real(value)
 *     an id of texts           the text itself
 *     an id of an event        the event's index in its profile
 *     an id of a type or lane  the packed row of event_types or lanes */
#ifndef TD_FACTS_H
#define TD_FACTS_H
#include "loaders/base/tuple.h"
#include "schema/registry.h"

typedef union td_cell {
    td_field field;
    struct td_symbol *symbol;
} td_cell;

/* A row is its rank, its step, and then its columns. */
enum { TD_RANK_CELL, TD_STEP_CELL, TD_FIRST_COLUMN_CELL };

typedef struct td_facts {
    td_cell *cells;
    size_t count, capacity; /* in cells */
    size_t width;
} td_facts;

static inline int64_t td_real_bits(double value) {
    int64_t bits;
    value += 0.0; /* the bits of -0.0 are those of TD_NO_INT */
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline td_field td_real(double value) {
    return td_int(td_real_bits(value));
}

static inline double td_real_of(int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
