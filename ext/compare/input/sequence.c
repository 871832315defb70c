/* A stored op is its struct, those of its leaves, and then the bytes of all their texts. */
#include "ext/compare/input/sequence.h"

#include "loaders/base/number.h"

#include <stdlib.h>

typedef struct td_stored_op {
    int64_t time, offset;
    size_t size;
} stored_op;

#define TEXTS_OF(leaf)                                                                             \
    {                                                                                              \
        &(leaf)->name, &(leaf)->dtype, &(leaf)->shape, &(leaf)->text, &(leaf)->checksum,           \
            &(leaf)->file                                                                          \
    }

static int write_texts(td_spool *spool, const td_text *const *texts, size_t count) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++)
        if (texts[i]->size > 0) rc = td_spool_write(spool, *texts[i]);
    return rc;
}

int td_sequence_add(td_sequence *sequence, const td_op *op, int64_t time) {
    if (!TD_RESERVE(sequence->ops, sequence->capacity, sequence->count + 1)) return SQLITE_NOMEM;
    td_spool *spool = &sequence->spool;
    int64_t offset = td_spool_size(spool);
    td_text leaves = {(const char *)op->leaves, op->count * sizeof *op->leaves};
    const td_text *head[] = {&TD_KEY(*op), &leaves, &op->key, &op->parent};
    int rc = write_texts(spool, head, TD_COUNT(head));
    for (size_t i = 0; rc == SQLITE_OK && i < op->count; i++) {
        const td_text *texts[] = TEXTS_OF(&op->leaves[i]);
        rc = write_texts(spool, texts, TD_COUNT(texts));
    }
    sequence->ops[sequence->count++] =
        (stored_op){time, offset, (size_t)(td_spool_size(spool) - offset)};
    sequence->leaf_count += op->count;
    return rc;
}

static int by_time(const void *left, const void *right) {
    const stored_op *a = left, *b = right;
    return a->time != b->time ? td_compare_ints(a->time, b->time)
                              : td_compare_ints(a->offset, b->offset);
}

void td_sequence_sort(td_sequence *sequence) {
    bool is_sorted = true;
    for (size_t i = 1; is_sorted && i < sequence->count; i++)
        is_sorted = sequence->ops[i - 1].time <= sequence->ops[i].time;
    if (!is_sorted) qsort(sequence->ops, sequence->count, sizeof *sequence->ops, by_time);
}

static const char *place_texts(td_text *const *texts, size_t count, const char *bytes) {
    for (size_t i = 0; i < count; i++) {
        if (texts[i]->data) texts[i]->data = bytes;
        bytes += texts[i]->size;
    }
    return bytes;
}

int td_sequence_get(td_sequence *sequence, size_t index, td_arena *arena, td_op **copy) {
    const stored_op *stored = &sequence->ops[index];
    td_spool_reader *reader = &sequence->reader;
    const char *bytes = NULL;
    if (stored->offset < reader->window_start) { /* a reader expects to move forward */
        reader->window_start = 0;
        reader->window.size = 0;
    }
    reader->spool = &sequence->spool;
    reader->next = stored->offset;
    reader->end = td_spool_size(&sequence->spool);
    int rc = td_spool_read(reader, stored->size, &bytes);
    if (rc != SQLITE_ROW) return rc;

    td_op *op = *copy = td_arena_alloc(arena, stored->size);
    if (!op) return SQLITE_NOMEM;
    memcpy(op, bytes, stored->size);
    op->leaves = (td_leaf *)(op + 1);
    bytes = place_texts((td_text *[]){&op->key, &op->parent}, 2, (char *)(op->leaves + op->count));
    for (size_t i = 0; i < op->count; i++) {
        td_text *texts[] = TEXTS_OF(&op->leaves[i]);
        bytes = place_texts(texts, TD_COUNT(texts), bytes);
    }
    return SQLITE_OK;
}

int td_sequence_visit(td_sequence *sequence, td_op_visitor *visit, void *context) {
    enum { OPS_AT_A_TIME = 32 };
    td_arena arena = {0};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < sequence->count; i++) {
        td_op *op = NULL;
        if (i % OPS_AT_A_TIME == 0) {
            td_arena_free(&arena);
            rc = td_run_check_interrupt(sequence->run);
        }
        if (rc == SQLITE_OK) rc = td_sequence_get(sequence, i, &arena, &op);
        if (rc == SQLITE_OK) rc = visit(context, i, op);
    }
    td_arena_free(&arena);
    return rc;
}

void td_sequence_free(td_sequence *sequence) {
    free(sequence->ops);
    td_spool_free(&sequence->spool);
    td_buffer_free(&sequence->reader.window);
    *sequence = (td_sequence){0};
}
