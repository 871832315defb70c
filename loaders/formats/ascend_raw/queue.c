#include "loaders/formats/ascend_raw/queue.h"

/* Roughly how many queues hold items at the same time. */
enum { BUSY_QUEUES = 6 };

int td_raw_key_compare(const td_raw_key *left, const td_raw_key *right) {
    if (left->a != right->a) return left->a < right->a ? -1 : 1;
    if (left->b != right->b) return left->b < right->b ? -1 : 1;
    return (left->c > right->c) - (left->c < right->c);
}

static int compare_entries(const void *a, const void *b) {
    const struct td_raw_entry *left = a;
    const struct td_raw_entry *right = b;
    int order = td_raw_key_compare(&left->key, &right->key);
    return order ? order : (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

td_raw_queue td_raw_queue_make(td_raw *raw, size_t item_size) {
    const td_task *task = raw->profile->task;
    size_t entry_size = offsetof(struct td_raw_entry, item) + (item_size + 7) / 8 * 8;
    return (td_raw_queue){
        .raw = raw,
        .sorter =
            td_sorter_make(entry_size, compare_entries, task->memory / BUSY_QUEUES, task->err),
        .item_size = item_size,
    };
}

void td_raw_push(td_raw_queue *queue, td_raw_key key, const void *item) {
    if (queue->raw->rc != SQLITE_OK) return;
    queue->head.key = key;
    queue->head.ordinal = queue->count++;
    memcpy(queue->head.item, item, queue->item_size);
    queue->raw->rc = td_sorter_add(&queue->sorter, &queue->head);
}

const td_raw_key *td_raw_peek(td_raw_queue *queue) {
    if (!td_raw_is_running(queue->raw)) return NULL;
    if (!queue->has_head) {
        int rc = td_sorter_next(&queue->sorter, &queue->head);
        td_raw_check(queue->raw, rc);
        queue->has_head = rc == SQLITE_ROW;
    }
    return queue->has_head ? &queue->head.key : NULL;
}

bool td_raw_take(td_raw_queue *queue, void *item) {
    if (!td_raw_peek(queue)) return false;
    if (item) memcpy(item, queue->head.item, queue->item_size);
    queue->has_head = false;
    return true;
}

void td_raw_queue_free(td_raw_queue *queue) {
    td_sorter_free(&queue->sorter);
}
