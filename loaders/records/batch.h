/* Records on their way from a worker to the writer. Whatever will be stored in a dictionary table
 * is a symbol. */
#ifndef TD_BATCH_H
#define TD_BATCH_H
#include "loaders/records/facts.h"
#include "loaders/records/profile_info.h"
#include "loaders/records/record.h"
#include "loaders/records/vocabulary.h"

/* A symbol is NULL where all its fields are. */
typedef struct td_packed_row {
    int64_t rank, step, seq;
    td_symbol *metric, *target, *item, *form;
    const struct td_row_notes *notes; /* NULL if there are none */
    const double *numbers;            /* one for each member of `number_set`, in order */
    td_statistic_set number_set, nan_set;
    td_placing placing;
    bool has_nan, has_inf;
} td_packed_row;

typedef struct td_row_notes {
    td_text checksum, extra;
} td_row_notes;

typedef struct td_packed_entry {
    int64_t rank, step, seq;
    td_symbol *metric, *key, *parent, *stack, *arguments;
    int64_t micro_batch, is_recompute, is_nan;
} td_packed_entry;

typedef struct td_batch {
    struct td_batch *next; /* for whoever holds it */
    bool is_final;         /* the last of its file, which is thus known to be sound */
    td_packed_row *rows;
    size_t row_count, row_capacity;
    td_packed_entry *entries;
    size_t entry_count, entry_capacity;
    td_facts facts[TD_TABLE_COUNT];
    size_t fact_cells;       /* the capacity of them all */
    td_profile_info profile; /* that they are from */
    bool lacks_rank;
    td_map nested; /* the indexes of the events that enter no total */
    td_map types, lanes;
    td_vocabulary *vocabulary;
    size_t symbol_bytes;
    td_arena arena;
} td_batch;

/* With a vocabulary of its own. */
td_batch *td_batch_new(void);
/* Nothing more may be added to the earlier batches of `vocabulary`. */
td_batch *td_batch_new_with(td_vocabulary *vocabulary);
int td_batch_add_row(td_batch *batch, const td_row *row);
int td_batch_add_entry(td_batch *batch, const td_entry *entry);
int td_batch_add_fact(td_batch *batch, td_table_id table, int64_t rank, int64_t step,
                      td_tuple columns);
/* Its symbols count in full, shared or not, so that the result is the same on any worker. */
size_t td_batch_bytes(const td_batch *batch);
/* Frees `batch` and those linked after it. NULL is allowed. */
void td_batch_free(td_batch *batch);

/* The texts of each result point into the batch. */
td_metric td_unpack_metric(const td_symbol *metric);
td_target td_unpack_target(const td_symbol *target);
td_row td_unpack_row(const td_packed_row *packed);

/* A target's symbol includes its metric, because its tags are per metric. */
void td_pack_target(td_buffer *packed, const td_target *target, td_text metric);

#endif
