#include "loaders/formats/graph/graph_rows.h"

#include "loaders/names/tags.h"

static const td_metric metric = {TD_LITERAL("forward"), TD_KIND_GRAPH};

td_row td_graph_row_make(const td_graph_rows *rows) {
    return td_row_make(rows->task->job->rank, rows->task->job->step, metric);
}

static td_text join(td_buffer *room, td_text name, const td_buffer *suffix) {
    room->size = 0;
    td_buffer_add(room, name);
    td_buffer_add(room, td_buffer_text(suffix));
    return td_buffer_text(room);
}

static int name_row(td_graph_rows *rows, const td_graph_slot *slot, td_row *row) {
    rows->suffix.size = 0;
    td_buffer_add_string(&rows->suffix, slot->is_input ? ".input." : ".output.");
    td_buffer_add_int(&rows->suffix, slot->number);
    td_text renamed = slot->op;
    int rc = td_mapping_apply(&rows->task->options->mapping, &rows->renamer, &renamed);
    row->item.role = td_text_of(slot->is_input ? "input" : "output");
    row->item.name = join(&rows->item, slot->op, &rows->suffix);
    row->item.layer = td_layer_of(renamed);
    row->target.name = join(&rows->target, renamed, &rows->suffix);
    return rows->suffix.failed || rows->item.failed || rows->target.failed ? SQLITE_NOMEM : rc;
}

static int begin_entry(td_graph_rows *rows, td_text op) {
    const td_job *job = rows->task->job;
    td_entry entry = {job->rank,
                      job->step,
                      rows->launches++,
                      metric,
                      .key = op,
                      .micro_batch = TD_NO_INT,
                      .is_recompute = TD_NO_INT,
                      .is_nan = TD_NO_INT};
    td_map_free(&rows->slots);
    rows->position = 0;
    rows->is_kept = td_options_select(rows->task->options, op);
    if (rows->is_kept) return td_task_add_entry(rows->task, &entry);
    td_task_leave_out(rows->task);
    return SQLITE_OK;
}

/* The tensors of one launch of an operator follow each other. A repeated slot begins the next. */
static int follow_launches(td_graph_rows *rows, const td_graph_slot *slot) {
    td_text suffix = td_buffer_text(&rows->suffix);
    td_buffer previous = rows->launch;
    rows->launch = rows->packed;
    rows->packed = previous;
    td_tuple_pack(&rows->launch, TD_TUPLE(td_txt(slot->op), td_txt(slot->task_id)));
    if (rows->launch.failed) return SQLITE_NOMEM;

    bool goes_on = td_text_equal(td_buffer_text(&rows->launch), td_buffer_text(&previous)) &&
                   !td_map_find(&rows->slots, suffix);
    int rc = goes_on ? SQLITE_OK : begin_entry(rows, slot->op);
    return td_map_put(&rows->slots, suffix, 0) ? rc : SQLITE_NOMEM;
}

int td_graph_rows_add(td_graph_rows *rows, const td_graph_slot *slot, td_row *row) {
    int rc = name_row(rows, slot, row);
    if (rc == SQLITE_OK) rc = follow_launches(rows, slot);
    if (rc != SQLITE_OK || !rows->is_kept) return rc;
    row->seq = rows->launches - 1;
    row->item.position = rows->position++;
    return td_task_add_row(rows->task, row);
}

void td_graph_rows_free(td_graph_rows *rows) {
    td_buffer *buffers[] = {&rows->launch, &rows->suffix, &rows->item, &rows->target,
                            &rows->packed};
    for (size_t i = 0; i < TD_COUNT(buffers); i++)
        td_buffer_free(buffers[i]);
    td_map_free(&rows->slots);
    td_renamer_free(&rows->renamer);
}
