#include "loaders/formats/ascend_raw/join.h"

#include "loaders/formats/ascend_raw/collectives.h"
#include "loaders/formats/ascend_raw/counters.h"
#include "loaders/formats/ascend_raw/owners.h"
#include "loaders/formats/ascend_raw/task.h"
#include "loaders/formats/ascend_raw/task_events.h"

#include <stdlib.h>

enum { MOST_LAUNCHES = 1 << 15 }; /* with one stream and id */

typedef struct work {
    td_raw_task run;
    td_raw_counts counts;
} work;

_Static_assert(sizeof(work) <= TD_RAW_LARGEST_ITEM, "it fits in a queue");

typedef struct join {
    td_raw *raw;
    td_raw_counters counters;
    td_raw_queue tasks, communication;

    /* For the current stream and task id: */
    td_raw_task *launches; /* in order; `execution` tells whether one has had a run */
    size_t count, capacity;
    td_raw_task last_run; /* `execution` counts the runs of its batch and context */
} join;

/* Gives each task its batch. A flip may be recorded after the ids have already wrapped: tasks just
 * before it, with ids below its own, then belong to the batch after it. */
static void number_batches(td_raw *raw, td_raw_queue *side, td_raw_queue *both) {
    uint64_t device = (uint64_t)raw->device.device;
    uint64_t stream = UINT64_MAX;
    uint32_t batch = 0;
    uint16_t late_below = 0;
    td_raw_task task;
    for (const td_raw_key *key; (key = td_raw_peek(side)) && key->a >> 16 == device;) {
        bool is_new = key->a != stream;
        stream = key->a;
        if (!td_raw_take(side, &task)) return;
        if (is_new) batch = (uint32_t)td_raw_count(raw, td_raw_flips_of(&task));
        if (is_new || task.id >= late_below) late_below = 0;
        if (task.is_flip) {
            batch--;
            late_below = task.is_wrap ? task.id : 0;
            continue;
        }
        task.batch = raw->device.has_batches ? batch + (late_below > 0) : 0;
        uint64_t part = task.side == TD_RAN ? 1 + (uint64_t)task.context : 0;
        td_raw_push(both, (td_raw_key){(uint64_t)task.stream << 16 | task.id, part, task.start},
                    &task);
    }
}

static size_t count_launches_before(const join *self, uint64_t batch) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->launches[middle].batch < batch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* If a batch has one launch with this id, all runs belong to it, as in a static graph. Several
 * launches are paired with the runs in order. */
static td_raw_task *find_launch(join *self, td_raw_task *run) {
    bool is_repeat = self->last_run.context == run->context && self->last_run.batch == run->batch;
    uint32_t earlier = is_repeat ? self->last_run.execution : 0;
    run->execution = earlier + 1;
    self->last_run = *run;

    size_t first = count_launches_before(self, run->batch);
    size_t count = count_launches_before(self, (uint64_t)run->batch + 1) - first;
    if (count == 1) return &self->launches[first];
    run->execution = 1;
    return earlier < count ? &self->launches[first + earlier] : NULL;
}

/* Whether the run with this context id times the launch. A launch that lists contexts is timed by
 * those sub-tasks; a collective lists the first and last of a range. */
static bool is_timed_by(const td_raw_launch *launch, const td_raw_owner *owner, uint32_t context) {
    const uint8_t *ids = (const uint8_t *)owner->contexts.data;
    size_t count = owner->contexts.size / sizeof context;
    if (launch->communication != TD_NO_INT && count > 0)
        return td_u32(ids) <= context && context <= td_u32(ids + (count > 1) * sizeof context);
    if (launch->node == TD_NO_INT && launch->is_mix) return context == 0;
    if (!launch->is_kernel || count == 0) return context == TD_RAW_NONE;
    for (size_t i = 0; i < count; i++)
        if (td_u32(ids + i * sizeof context) == context) return true;
    return false;
}

static void join_run(join *self, td_raw_task *run) {
    td_raw_task *task = find_launch(self, run);
    td_raw_owner owner = {0};
    if (task) {
        const td_raw_launch *launch = &task->launch;
        bool is_communication = launch->communication != TD_NO_INT;
        owner = td_raw_owner_of(self->raw, is_communication ? launch->communication : launch->node);
        if (is_timed_by(launch, &owner, run->context)) {
            run->launch = *launch;
            task->execution = run->execution;
        } else if (run->context == TD_RAW_NONE) {
            return; /* it only wraps its sub-tasks */
        }
    }
    if (run->launch.is_known && run->launch.communication != TD_NO_INT) {
        uint64_t operation = (uint64_t)run->launch.call << 32 | run->execution;
        td_raw_push(&self->communication, (td_raw_key){run->launch.stamp, operation, run->start},
                    run);
        return;
    }
    work item = {.run = *run};
    if (run->launch.is_kernel && !run->launch.is_aicpu && run->is_finished)
        item.counts = td_raw_counters_take(&self->counters, run, &owner);
    td_raw_push(&self->tasks, (td_raw_key){.a = run->start}, &item);
}

static void add_launch(join *self, const td_raw_task *task) {
    if (self->count == MOST_LAUNCHES) return;
    if (TD_RESERVE(self->launches, self->capacity, self->count + 1))
        self->launches[self->count++] = *task;
    else
        td_raw_check(self->raw, SQLITE_NOMEM);
}

static void end_id(join *self) {
    for (size_t i = 0; i < self->count; i++) {
        const td_raw_task *task = &self->launches[i];
        if (!task->launch.is_kernel || task->execution > 0) continue;
        td_text name = td_raw_kernel_name(self->raw, &task->launch);
        td_raw_warn(self->raw, TD_WARN_UNFINISHED, TD_NO_OFFSET,
                    "the kernel %.*s was launched, but device %d recorded no run of it",
                    TD_QUOTE(name), task->device);
        td_raw_release(self->raw);
    }
    self->count = 0;
    self->last_run.execution = 0;
}

static void join_sides(join *self, td_raw_queue *both) {
    uint64_t id = UINT64_MAX;
    td_raw_task task;
    for (const td_raw_key *key; (key = td_raw_peek(both)); td_raw_release(self->raw)) {
        if (key->a != id) end_id(self);
        id = key->a;
        if (!td_raw_take(both, &task)) break;
        if (task.side == TD_LAUNCHED)
            add_launch(self, &task);
        else
            join_run(self, &task);
    }
    end_id(self);
}

void td_raw_join(td_raw *raw, td_raw_queue *launches, td_raw_queue *runs) {
    join self = {
        .raw = raw,
        .tasks = td_raw_queue_make(raw, sizeof(work)),
        .communication = td_raw_queue_make(raw, sizeof(td_raw_task)),
    };
    td_raw_queue both = td_raw_queue_make(raw, sizeof(td_raw_task));
    number_batches(raw, launches, &both);
    number_batches(raw, runs, &both);
    td_raw_counters_read(&self.counters, raw);
    join_sides(&self, &both);
    td_raw_counters_free(&self.counters);
    td_raw_queue_free(&both);
    free(self.launches);

    for (work item; td_raw_take(&self.tasks, &item); td_raw_release(raw))
        td_raw_add_task(raw, &item.run, &item.counts);
    td_raw_add_collectives(raw, &self.communication);
    td_raw_queue_free(&self.tasks);
    td_raw_queue_free(&self.communication);
}
