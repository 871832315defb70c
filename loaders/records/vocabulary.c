#include "loaders/records/vocabulary.h"

#include <stdlib.h>

enum { BYTES_AROUND_A_KEY = 96 }; /* the symbol, and its node and slots in the map */

td_vocabulary *td_vocabulary_new(void) {
    td_vocabulary *vocabulary = calloc(1, sizeof *vocabulary);
    if (vocabulary) atomic_init(&vocabulary->holders, 1);
    return vocabulary;
}

void td_vocabulary_begin_batch(td_vocabulary *vocabulary) {
    vocabulary->holders++;
    vocabulary->batch++;
    vocabulary->batch_bytes = 0;
}

void td_vocabulary_release(td_vocabulary *vocabulary) {
    if (!vocabulary || --vocabulary->holders > 0) return;
    for (td_symbol_kind kind = 0; kind < TD_SYMBOL_KINDS; kind++)
        td_map_free(&vocabulary->symbols[kind]);
    td_buffer_free(&vocabulary->packed);
    free(vocabulary);
}

static bool is_all_null(td_tuple tuple) {
    for (size_t i = 0; i < tuple.count; i++)
        if (tuple.fields[i].text.data || tuple.fields[i].integer != TD_NO_INT) return false;
    return true;
}

/* Every step names its tensors in much the same order, and neighbours often share a shape. Trying
 * the next symbol and the last one first spares two cache misses in the hash table. */
static td_symbol *guess(td_symbol *latest, td_tuple tuple) {
    if (!latest) return NULL;
    td_symbol *next = td_map_next(latest);
    if (next && td_tuple_matches(td_symbol_tuple(next), tuple)) return next;
    return td_tuple_matches(td_symbol_tuple(latest), tuple) ? latest : NULL;
}

static td_symbol *look_up(td_buffer *packed, td_map *symbols, td_tuple tuple) {
    td_tuple_pack(packed, tuple);
    if (packed->failed) return NULL;
    td_symbol *symbol = td_map_put(symbols, td_buffer_text(packed), sizeof *symbol);
    packed->failed = !symbol;
    td_buffer_clear(packed);
    return symbol;
}

td_symbol *td_vocabulary_intern(td_vocabulary *vocabulary, td_symbol_kind kind, td_tuple tuple) {
    if (is_all_null(tuple)) return NULL;
    td_symbol *symbol = guess(vocabulary->latest[kind], tuple);
    if (!symbol) symbol = look_up(&vocabulary->packed, &vocabulary->symbols[kind], tuple);
    if (symbol && symbol->batch != vocabulary->batch) {
        symbol->batch = vocabulary->batch;
        vocabulary->batch_bytes += td_symbol_tuple(symbol).size + BYTES_AROUND_A_KEY;
    }
    return vocabulary->latest[kind] = symbol;
}

size_t td_vocabulary_bytes(const td_vocabulary *vocabulary) {
    size_t bytes = vocabulary->packed.capacity;
    for (td_symbol_kind kind = 0; kind < TD_SYMBOL_KINDS; kind++)
        bytes += td_map_bytes(&vocabulary->symbols[kind]);
    return bytes;
}
