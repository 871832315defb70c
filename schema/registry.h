/* The kinds of data and the tables that schema/registry.def declares.
 *
 * The extension's .sql files use the same names, which the build replaces:
 *     kind = TD_KIND_MONITOR                  the number of a kind
 *     kind IN TD_DUMPED                       the kinds that have a property
 *     WITH k (kind, name) AS (TD_KIND_NAMES)  every kind with its name */
#ifndef TD_REGISTRY_H
#define TD_REGISTRY_H
#include <stdbool.h>

/* A rank and step has one source of each kind of data. */
typedef enum td_kind {
#define KIND(constant, number, ...) constant = (number),
#include "schema/registry.def"
    TD_KIND_COUNT,
    TD_ANY_KIND = TD_KIND_COUNT,
} td_kind;

typedef enum td_kind_property {
    TD_IN_TRENDS = 1 << 0,     /* it has rows in trend_data */
    TD_DUMPED = 1 << 1,        /* those rows are the tensors of a dump's entries */
    TD_ALL_RANKS = 1 << 2,     /* every rank from 0 on is expected to have it */
    TD_ALL_STEPS = 1 << 3,     /* a rank is expected to have each step that another has */
    TD_ALL_METRICS = 1 << 4,   /* that goes for each metric too, as each has its own files */
    TD_MAY_LACK_STEP = 1 << 5, /* its TD_NO_STEP is no training step */
} td_kind_property;

/* The step of whatever happens outside the training steps, or tells none. */
enum { TD_NO_STEP = -1 };

typedef struct td_kind_spec {
    const char *name;
    const char *metric; /* see schema/registry.def */
    int properties;
} td_kind_spec;

extern const td_kind_spec td_kinds[TD_KIND_COUNT];

/* Whether `kind` has `property`. A number that is no kind has none. */
bool td_kind_has(td_kind kind, td_kind_property property);

typedef enum td_table_id {
    TD_NO_TABLE,
#define TABLE(constant, ...) constant,
#include "schema/registry.def"
    TD_TABLE_COUNT,
    TD_FIRST_TABLE = TD_NO_TABLE + 1,
} td_table_id;

/* How the rows that came from one input file are found, to be replaced or merged. */
typedef enum td_table_role {
    /* By rank, step and source_id. An index must begin with the first two. A table without the
     * column `step` holds its ranks under TD_NO_STEP. */
    TD_BY_STEP,
    /* By source_id, which begins its key. They stay for as long as their file does. */
    TD_BY_SOURCE,
    /* These three belong to a profile, which is only ever replaced as a whole. */
    TD_BY_PROFILE,    /* by source_id */
    TD_BY_EVENT,      /* by `id`, which is that of an event */
    TD_BY_COLLECTIVE, /* by collective_id, which is too */

    TD_DICTIONARY,   /* its rows are shared, and go when nothing refers to them */
    TD_SUMMARY,      /* it spans files, and is derived again after each load or merge */
    TD_SAVED_RESULT, /* loads and merges leave it alone */
    TD_OWN_CODE,     /* the store and the merge each have code for it */
} td_table_role;

typedef enum td_table_flag {
    TD_PUBLIC = 1 << 0,    /* the Spark job offers it */
    TD_UNCLAIMED = 1 << 1, /* its rows do not make their file hold their rank and step */
    /* The figure in the summary of a load or merge that its rows add to. */
    TD_COUNT_EVENTS = 1 << 2,
    TD_COUNT_CHECKS = 1 << 3,
    TD_COUNT_RECORDS = 1 << 4,
} td_table_flag;

typedef struct td_column_spec {
    const char *name;
    int format; /* the one that introduced it */
    bool is_real;
    td_table_id refers_to;
} td_column_spec;

typedef struct td_table_spec {
    const char *name;
    int format; /* the one that introduced it */
    td_table_role role;
    td_kind kind;
    int flags;

    /* The rest comes from the schema's scripts. */
    bool has_rank, has_step, has_source;
    const td_column_spec *columns; /* all but those three, in order; the last has no name */
} td_table_spec;

extern const td_table_spec td_tables[TD_TABLE_COUNT];

/* The column of that name, or NULL if it is not among `columns`. */
const td_column_spec *td_column_find(const td_table_spec *table, const char *name);
/* The column with the id of the event that a row belongs to, or NULL if the role has none. */
const char *td_event_column(const td_table_spec *table);

#endif
