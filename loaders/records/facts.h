/* The rows of the tables of profiles and checks. They need no treatment of their own, so one
 * description of each table serves both to batch and to insert them. */
#ifndef TD_FACTS_H
#define TD_FACTS_H
#include "loaders/base/tuple.h"

typedef enum td_fact_table {
    TD_EVENTS,
    TD_TASK_DETAILS,
    TD_MARK_DETAILS,
    TD_COMM_DETAILS,
    TD_COUNTERS,
    TD_MEMORY_SAMPLES,
    TD_ALLOCATIONS,
    TD_REPORTED_LINKS,
    TD_GROUP_MEMBERS,
    TD_API_CHECKS,
    TD_API_CHECK_OUTPUTS,
    TD_FREE_BENCHMARK,
    TD_FACT_TABLES,
    TD_FIRST_CHECK_TABLE = TD_API_CHECKS,
} td_fact_table;

typedef enum td_column_kind {
    TD_PLAIN,
    TD_REAL,     /* given as td_real_bits */
    TD_EVENT_ID, /* given as the event's index in its profile */
    TD_TYPE_ID,  /* given as a packed row of event_types */
    TD_LANE_ID,  /* given as a packed row of lanes */
} td_column_kind;

enum { TD_MOST_FACT_COLUMNS = 28 };

typedef struct td_fact_layout {
    const char *table;
    bool is_placed; /* it has the columns rank, step and source_id too */
    struct {
        const char *name; /* NULL after the last */
        td_column_kind kind;
    } columns[TD_MOST_FACT_COLUMNS];
} td_fact_layout;

extern const td_fact_layout td_fact_layouts[TD_FACT_TABLES];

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

static inline double td_real_of(int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
