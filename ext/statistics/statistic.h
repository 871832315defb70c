/* How a statistic is declared. aggregate.c makes each one an aggregate and a window function: it
 * reads and checks the arguments, and keeps the rows of the frame in the statistic's store. */
#ifndef TD_STATISTIC_H
#define TD_STATISTIC_H
#include "ext/glue/functions.h"
#include "ext/statistics/wide.h"

enum { TD_MAX_ARGUMENTS = 2 };

typedef struct td_aggregate td_aggregate;

/* The rows of one group, or of a window's current frame. */
typedef struct td_frame {
    const td_aggregate *statistic;
    double parameter;  /* NaN before the first row */
    size_t nulls;      /* rows with a NULL; these are never stored */
    size_t infinities; /* other rows with an infinity */
    size_t reals;      /* other rows with a REAL */
    bool failed;
    _Alignas(td_wide) unsigned char state[]; /* the store's own; starts out zeroed */
} td_frame;

/* A way of keeping rows. A row is the arguments of one call, and the oldest leaves first. */
typedef struct td_frame_store {
    size_t state_size;
    bool takes_infinities;
    const void *settings; /* for the functions below, where several stores share them */
    /* Each returns false if memory is out, after which only `release` is called. */
    bool (*add)(td_frame *frame, const td_wide *row);
    bool (*remove)(td_frame *frame, const td_wide *row);
    void (*release)(td_frame *frame);
} td_frame_store;

/* A last argument that must be the same on every row. */
typedef struct td_parameter {
    const char *name;
    const char *requirement; /* completes "<name> must be" */
    bool (*accepts)(double value);
} td_parameter;

struct td_aggregate {
    const char *name;
    int operands;                  /* the arguments that are data */
    const td_parameter *parameter; /* NULL if it takes none */
    const td_frame_store *store;
    /* Sets the result, which is otherwise NULL. SQLite makes a NaN result NULL as well. */
    void (*answer)(sqlite3_context *context, td_frame *frame);
};

static inline void *td_frame_state(td_frame *frame) {
    return frame->state;
}

/* Each list ends with an entry that has no name. */
extern const td_aggregate td_moment_statistics[];
extern const td_aggregate td_percentile_statistics[];
extern const td_aggregate td_distribution_statistics[];
extern const td_aggregate td_busy_statistics[];
extern const td_aggregate td_sparkline_statistics[];

#endif
