#include "loaders/formats/ascend_raw/task.h"

#include "loaders/formats/ascend_raw/names.h"

td_raw_note td_raw_flips_of(const td_raw_task *task) {
    return (td_raw_note){TD_RAW_FLIPS, task->side, task->device, task->stream};
}

/* Each stream is queued backwards in time. */
void td_raw_queue_task(td_raw_queue *tasks, const td_raw_task *task) {
    if (task->is_flip) td_raw_count(tasks->raw, td_raw_flips_of(task));
    uint64_t stream = (uint64_t)task->device << 16 | task->stream;
    td_raw_push(tasks, (td_raw_key){stream, ~task->start, task->is_flip}, task);
}

void td_raw_unscramble(const td_raw *raw, const uint8_t *record, td_raw_task *task) {
    uint16_t s = td_u16(record + 4);
    uint16_t t = td_u16(record + 6);
    task->id = t;
    if (raw->has_expanded_ids) {
        bool is_swapped = s & 0x8000 && task->entry_type != 3 && task->entry_type != 4;
        task->stream = (is_swapped ? t : s) & 0x7FFF;
        if (is_swapped) task->id = (t & 0x8000) | (s & 0x7FFF);
    } else if (s & 0x1000) {
        task->stream = s & 0x7FF;
        task->id = (t & 0x1FFF) | (s & 0xE000);
    } else if (s & 0x2000) {
        task->stream = t & 0x7FF;
        task->id = (t & 0xF000) | (s & 0xFFF);
    } else {
        task->stream = s & 0x7FF;
    }
}

td_event td_raw_run_event(const td_raw *raw, const td_raw_task *run, int64_t kind) {
    td_event event = td_event_make(kind);
    event.device = run->device;
    event.stream = run->stream;
    event.task_id = run->id;
    event.start = td_raw_time(&raw->device.clock, run->start);
    if (run->is_finished) event.dur = td_raw_duration(&raw->device.clock, run->start, run->end);
    return event;
}

td_text td_raw_kernel_name(td_raw *raw, const td_raw_launch *launch) {
    if (launch->node != TD_NO_INT) return td_raw_hash_name(raw, launch->name);
    return launch->binary ? td_raw_find_hash(raw, launch->binary) : TD_NO_TEXT;
}
