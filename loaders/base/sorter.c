#include "loaders/base/sorter.h"

#include <stdlib.h>

enum { LONGEST_STRIDE = 64 << 10 };

typedef struct td_sorter_run {
    td_spool_reader reader;
    const char *head; /* aligned, since the spool holds nothing but whole records */
} run;

td_sorter td_sorter_make(size_t record_size, int (*compare)(const void *, const void *),
                         size_t budget, td_error *err) {
    /* A third each for the records, for qsort's copy of them, and for the spool. */
    return (td_sorter){record_size, budget / 3, compare,
                       .spool = {.budget = budget / 3, .err = err}};
}

/* Records often come in order already. */
static void sort(const td_sorter *sorter, td_buffer *records) {
    size_t size = sorter->record_size;
    for (const char *at = records->data + size; at < records->data + records->size; at += size) {
        if (sorter->compare(at - size, at) <= 0) continue;
        qsort(records->data, records->size / size, size, sorter->compare);
        return;
    }
}

static int end_run(td_sorter *sorter) {
    td_buffer *records = &sorter->unsorted;
    if (records->size == 0) return SQLITE_OK;
    if (!TD_RESERVE(sorter->runs, sorter->run_capacity, sorter->run_count + 1)) return SQLITE_NOMEM;
    sort(sorter, records);
    int64_t start = td_spool_size(&sorter->spool);
    sorter->runs[sorter->run_count++] =
        (run){.reader = {&sorter->spool, start, .end = start + (int64_t)records->size}};
    int rc = td_spool_write(&sorter->spool, td_buffer_text(records));
    records->size = 0;
    return rc;
}

int td_sorter_add(td_sorter *sorter, const void *record) {
    td_buffer_add_bytes(&sorter->unsorted, record, sorter->record_size);
    if (sorter->unsorted.failed) return SQLITE_NOMEM;
    return sorter->unsorted.size + sorter->record_size > sorter->budget ? end_run(sorter)
                                                                        : SQLITE_OK;
}

static void sift_down(td_sorter *sorter, size_t parent) {
    run *runs = sorter->runs;
    for (size_t child; (child = 2 * parent + 1) < sorter->run_count; parent = child) {
        if (child + 1 < sorter->run_count &&
            sorter->compare(runs[child + 1].head, runs[child].head) < 0)
            child++;
        if (sorter->compare(runs[child].head, runs[parent].head) >= 0) return;
        run lower = runs[parent];
        runs[parent] = runs[child];
        runs[child] = lower;
    }
}

static int start_reading(td_sorter *sorter) {
    sorter->is_reading = true;
    int rc = end_run(sorter);
    td_buffer_free(&sorter->unsorted);
    size_t share = 2 * sorter->budget / (sorter->run_count + 1); /* of what the sorting took */
    for (size_t i = sorter->run_count; rc == SQLITE_OK && i-- > 0;) {
        sorter->runs[i].reader.stride = share < LONGEST_STRIDE ? share + 1 : LONGEST_STRIDE;
        rc = td_spool_read(&sorter->runs[i].reader, sorter->record_size, &sorter->runs[i].head);
        if (rc != SQLITE_ROW) break;
        sift_down(sorter, i);
        rc = SQLITE_OK;
    }
    return rc;
}

int td_sorter_next(td_sorter *sorter, void *record) {
    int rc = sorter->is_reading ? SQLITE_OK : start_reading(sorter);
    if (rc != SQLITE_OK) return rc;
    if (sorter->run_count == 0) return SQLITE_DONE;

    run *least = sorter->runs;
    memcpy(record, least->head, sorter->record_size);
    rc = td_spool_read(&least->reader, sorter->record_size, &least->head);
    if (rc == SQLITE_DONE) {
        td_buffer_free(&least->reader.window);
        *least = sorter->runs[--sorter->run_count];
    } else if (rc != SQLITE_ROW) {
        return rc;
    }
    sift_down(sorter, 0);
    return SQLITE_ROW;
}

void td_sorter_free(td_sorter *sorter) {
    for (size_t i = 0; i < sorter->run_count; i++)
        td_buffer_free(&sorter->runs[i].reader.window);
    free(sorter->runs);
    td_buffer_free(&sorter->unsorted);
    td_spool_free(&sorter->spool);
    *sorter =
        (td_sorter){sorter->record_size, sorter->budget, sorter->compare, .spool = sorter->spool};
}
