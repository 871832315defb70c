/* The names, shapes and texts that a worker has met, as symbols. Every step and rank repeats them,
 * so a symbol outlives its batch, and the writer looks it up in the database only once. */
#ifndef TD_VOCABULARY_H
#define TD_VOCABULARY_H
#include "loaders/base/map.h"
#include "loaders/base/tuple.h"

#include <stdatomic.h>

typedef struct td_symbol {
    int64_t id;          /* the writer's; 0 until it has looked the symbol up */
    uint32_t generation; /* the writer's; see td_dictionary */
    uint32_t batch;      /* the worker's: the latest that used the symbol */
} td_symbol;

/* TD_NO_INT for no symbol. */
static inline int64_t td_symbol_id(const td_symbol *symbol) {
    return symbol ? symbol->id : TD_NO_INT;
}

/* Its fields, as a packed tuple in the column order of its table. */
static inline td_text td_symbol_tuple(const td_symbol *symbol) {
    return td_map_key(symbol);
}

/* Each field of a record has its own list of symbols, in the order of first sight. */
typedef enum td_symbol_kind {
    TD_METRIC_SYMBOL,
    TD_TARGET_SYMBOL,
    TD_ITEM_SYMBOL,
    TD_FORM_SYMBOL,
    TD_KEY_SYMBOL,
    TD_PARENT_SYMBOL,
    TD_STACK_SYMBOL,
    TD_ARGUMENTS_SYMBOL,
    TD_SYMBOL_KINDS
} td_symbol_kind;

/* One thread adds to it, while another reads the symbols that it has been handed. */
typedef struct td_vocabulary {
    atomic_int holders;
    td_map symbols[TD_SYMBOL_KINDS];
    td_symbol *latest[TD_SYMBOL_KINDS];
    td_buffer packed;
    uint32_t batch;     /* the one being filled */
    size_t batch_bytes; /* what its symbols would take, were all new */
} td_vocabulary;

/* The caller is its first holder. NULL if memory is out. */
td_vocabulary *td_vocabulary_new(void);
/* Adds a holder: the batch that takes all symbols from now on. */
void td_vocabulary_begin_batch(td_vocabulary *vocabulary);
/* The last holder frees it. NULL is allowed. */
void td_vocabulary_release(td_vocabulary *vocabulary);

/* NULL if all the fields are. A failure is remembered for td_vocabulary_status. */
td_symbol *td_vocabulary_intern(td_vocabulary *vocabulary, td_symbol_kind kind, td_tuple tuple);
size_t td_vocabulary_bytes(const td_vocabulary *vocabulary);

static inline int td_vocabulary_status(const td_vocabulary *vocabulary) {
    return td_buffer_status(&vocabulary->packed);
}

#endif
