/* What loaders make of a file. schema/001/1_trends.sql says what each field means to users. */
#ifndef TD_RECORD_H
#define TD_RECORD_H
#include "loaders/base/tuple.h"
#include "loaders/records/values.h"
#include "schema/registry.h"

typedef struct td_metric {
    td_text name;
    td_kind kind;
} td_metric;

typedef struct td_target {
    td_text name;
    int64_t vpp_stage, micro_step;
    size_t untagged; /* so many bytes at the end of `name` play no part in its tags */
} td_target;

/* The tensor as its file names it, before any mapping. */
typedef struct td_item {
    td_text name, role, layer, data_name;
    int64_t position; /* or TD_NO_INT */
} td_item;

typedef struct td_form {
    td_text dtype, shape, type;
    td_text sharding;
    int64_t requires_grad; /* or TD_NO_INT */
} td_form;

/* Where a dumped tensor stood in its entry. It is not stored, but data2db selects by it. */
typedef struct td_placing {
    const char *list; /* such as "input_args"; NULL if it is nested, or of a type that it drops */
    size_t key_size;  /* so much of the item's name is the entry's key */
} td_placing;

/* One row of trend_data. */
typedef struct td_row {
    int64_t rank, step;
    int64_t seq; /* of its entry, or TD_NO_INT */
    td_metric metric;
    td_target target;
    td_item item;
    td_form form;
    td_placing placing;
    td_text checksum, extra;
    bool has_nan, has_inf;
    td_values values;
} td_row;

/* One call of a module or an API. */
typedef struct td_entry {
    int64_t rank, step, seq;
    td_metric metric;
    td_text key, parent, stack, arguments;
    int64_t micro_batch, is_recompute, is_nan; /* each may be TD_NO_INT */
} td_entry;

/* A row that says nothing yet. */
static inline td_row td_row_make(int64_t rank, int64_t step, td_metric metric) {
    return (td_row){.rank = rank,
                    .step = step,
                    .seq = TD_NO_INT,
                    .metric = metric,
                    .item.position = TD_NO_INT,
                    .form.requires_grad = TD_NO_INT};
}

/* Sets has_nan and has_inf from the values. */
static inline void td_row_judge(td_row *row) {
    row->has_nan = td_values_show_nan(&row->values);
    row->has_inf = td_values_show_inf(&row->values);
}

#endif
