#include "ext/statistics/fold.h"

static void *top(const td_buffer *stack, size_t item_size) {
    return stack->data + stack->size - item_size;
}

bool td_fold_push(td_fold *fold, const td_fold_rules *rules, const td_wide *row) {
    if (fold->newer.size == 0) {
        rules->summarize(&fold->of_newer, row);
    } else {
        td_any_summary of_row;
        rules->summarize(&of_row, row);
        rules->merge(&fold->of_newer, &of_row);
    }
    for (size_t i = 0; i < rules->row_width; i++)
        td_buffer_add_bytes(&fold->newer, &row[i], sizeof *row);
    return !fold->newer.failed;
}

/* Moves the newer rows onto the empty stack of older ones. Each row makes this move once. */
static bool move_newer_to_older(td_fold *fold, const td_fold_rules *rules) {
    size_t row_size = rules->row_width * sizeof(td_wide);
    if (!td_buffer_reserve(&fold->older, fold->newer.size / row_size * rules->summary_size))
        return false;

    const void *following = NULL;
    for (; fold->newer.size > 0; fold->newer.size -= row_size) {
        fold->older.size += rules->summary_size;
        void *summary = top(&fold->older, rules->summary_size);
        rules->summarize(summary, top(&fold->newer, row_size));
        if (following) rules->merge(summary, following);
        following = summary;
    }
    return true;
}

bool td_fold_pop(td_fold *fold, const td_fold_rules *rules) {
    if (fold->older.size == 0 && !move_newer_to_older(fold, rules)) return false;
    if (fold->older.size > 0) fold->older.size -= rules->summary_size;
    return true;
}

bool td_fold_summary(const td_fold *fold, const td_fold_rules *rules, void *summary) {
    bool has_newer = fold->newer.size > 0;
    if (fold->older.size == 0) {
        if (has_newer) memcpy(summary, &fold->of_newer, rules->summary_size);
        return has_newer;
    }
    memcpy(summary, top(&fold->older, rules->summary_size), rules->summary_size);
    if (has_newer) rules->merge(summary, &fold->of_newer);
    return true;
}

void td_fold_free(td_fold *fold) {
    td_buffer_free(&fold->older);
    td_buffer_free(&fold->newer);
}
