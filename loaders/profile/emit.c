#include "loaders/profile/emit.h"

#include "loaders/profile/communication.h"
#include "loaders/profile/describe.h"
#include "loaders/profile/group.h"
#include "loaders/profile/links.h"

#include <stdlib.h>

/* A time of 0 means "unknown" if all other times are later than this. */
#define AN_HOUR_NS INT64_C(3600000000000)

typedef struct emitter {
    td_profile *profile;
    td_links links;
    td_communication communication;
    td_buffer type, lane, group;
    const td_lane *latest_lane;       /* the one that is packed */
    int64_t total_ns;                 /* of all durations so far */
    int64_t device;                   /* of the last kernel, or TD_NO_INT */
    int64_t part;                     /* of a merged trace: see td_lane */
    bool has_kernels, has_other_work; /* on a device */
} emitter;

static int add(emitter *self, td_table_id table, const td_event *event, td_tuple fields) {
    return td_task_add_fact(self->profile->task, table, event->rank, event->step, fields);
}

static td_field packed(td_buffer *room, td_tuple tuple) {
    td_tuple_pack(room, tuple);
    return td_txt(td_buffer_text(room));
}

static td_field packed_lane(emitter *self, const td_lane *lane) {
    if (lane == self->latest_lane) return td_txt(td_buffer_text(&self->lane));
    self->latest_lane = lane;
    return packed(&self->lane, TD_TUPLE(td_txt(td_process_name(lane)), td_txt(td_thread_name(lane)),
                                        td_txt(lane->process->id), td_txt(lane->id),
                                        td_txt(lane->process->label)));
}

static bool has_details(const td_event *event) {
    return event->kind == TD_KERNEL || event->kind == TD_COMM || event->kind == TD_COMM_TASK ||
           event->kind == TD_COPY || (event->kind == TD_MARK && event->domain.data);
}

/* The kernel that drives a collective is on no plane, and has the details of any other kernel. */
static bool has_task_details(const td_event *event) {
    if (event->kind != TD_COMM_TASK) return event->kind == TD_KERNEL || event->kind == TD_COPY;
    return event->plane == TD_NO_INT && event->operation == TD_NO_INT && !event->transport.data;
}

static int add_details(emitter *self, const td_event *event, const td_lane *lane) {
    td_text group = event->group;
    if (event->kind == TD_COMM && !group.data)
        group = td_group_of_lane(td_thread_name(lane), &self->group);
    if (self->group.failed) return SQLITE_NOMEM;
    if (has_task_details(event))
        return add(self, TD_TABLE_TASK_DETAILS, event,
                   TD_TUPLE(td_int(event->index), td_int(event->device), td_int(event->stream),
                            td_int(event->task_id), td_txt(event->core), td_txt(event->shapes),
                            td_txt(event->dtypes), td_txt(event->launched_by),
                            td_int(event->launcher), td_int(TD_NO_INT), td_int(event->start)));
    if (event->kind == TD_MARK)
        return add(self, TD_TABLE_MARK_DETAILS, event,
                   TD_TUPLE(td_int(event->index), td_txt(event->domain),
                            td_int(event->device_start), td_int(event->device_dur)));
    int64_t collective = event->kind == TD_COMM ? event->index : event->operation;
    return add(self, TD_TABLE_COMM_DETAILS, event,
               TD_TUPLE(td_int(event->index), td_int(collective), td_int(event->device),
                        td_int(event->stream), td_txt(event->launched_by), td_int(event->launcher),
                        td_txt(group), td_int(event->bytes), td_int(event->src), td_int(event->dst),
                        td_int(event->plane), td_txt(event->transport), td_txt(event->link_type),
                        td_txt(event->rdma_type), td_int(event->transit), td_int(event->wait),
                        td_int(event->sync), td_int(event->idle)));
}

static int add_event(emitter *self, const td_event *event, const td_lane *lane) {
    td_text name = event->name.data ? event->name : td_text_of("");
    td_field type =
        packed(&self->type, TD_TUPLE(td_txt(name), td_str(td_event_kind_name(event->kind)),
                                     td_txt(event->op_type.data ? event->op_type : name),
                                     td_txt(event->category)));
    td_field place = packed_lane(self, lane);
    if (self->type.failed || self->lane.failed) return SQLITE_NOMEM;
    int rc = add(self, TD_TABLE_EVENTS, event,
                 TD_TUPLE(td_int(event->index), type, place, td_int(event->start),
                          td_int(event->dur), td_txt(event->args)));
    if (rc == SQLITE_OK && td_links_is_nested(&self->links, event))
        rc = td_task_mark_nested(self->profile->task, event->index);
    return rc == SQLITE_OK && has_details(event) ? add_details(self, event, lane) : rc;
}

static int add_record(emitter *self, const td_event *event) {
    td_lane *const *lanes = self->profile->lanes.by_number;
    switch (event->kind) {
    case TD_COUNTER:
        return add(self, TD_TABLE_COUNTERS, event,
                   TD_TUPLE(td_txt(td_process_name(lanes[event->lane])), td_txt(event->name),
                            td_int(event->start), td_int(event->value), td_txt(event->series),
                            td_txt(event->domain)));
    case TD_MEMORY:
        return add(self, TD_TABLE_MEMORY_SAMPLES, event,
                   TD_TUPLE(td_txt(event->name), td_int(event->start), td_int(event->allocated),
                            td_int(event->reserved), td_int(event->device), td_txt(event->series)));
    case TD_ALLOCATION:
        return add(self, TD_TABLE_ALLOCATIONS, event,
                   TD_TUPLE(td_txt(event->name), td_int(event->bytes), td_int(event->start),
                            td_int(event->dur), td_int(event->device)));
    case TD_REPORTED_LINK:
        return add(self, TD_TABLE_REPORTED_LINKS, event,
                   TD_TUPLE(td_txt(event->group), td_int(event->src), td_int(event->dst),
                            td_txt(event->link_type), td_int(event->bytes),
                            td_int(event->transit)));
    case TD_GROUP_MEMBER:
        return add(self, TD_TABLE_GROUP_MEMBERS, event,
                   TD_TUPLE(td_txt(event->group), td_int(event->src), td_int(event->dst)));
    default:
        return add_event(self, event, lanes[event->lane]);
    }
}

/* Kineto writes a time and a duration of 0 for an activity whose times were lost. */
static int check_times(emitter *self, td_event *event) {
    td_profile *profile = self->profile;
    int64_t earliest = self->links.earliest;
    if (event->start == 0 && event->dur == 0 && earliest > AN_HOUR_NS && earliest < INT64_MAX) {
        event->start = event->dur = TD_NO_INT;
        return td_task_warn(profile->task, TD_WARN_NO_TIME, TD_NO_OFFSET,
                            "the event %.*s has no usable time", TD_QUOTE(event->name));
    }
    if (event->start != TD_NO_INT) event->start += profile->base_ns;
    if (event->device_start != TD_NO_INT) event->device_start += profile->base_ns;
    /* Both terms are below 2^62, and so is a duration; SQL must be able to add all three. */
    if (event->start != TD_NO_INT && event->start >= INT64_C(1) << 62)
        return td_fail(profile->task->err, TD_DAMAGED, "the time of %.*s is beyond the year 2100",
                       TD_QUOTE(event->name));
    if (event->dur != TD_NO_INT) self->total_ns += llabs(event->dur);
    if (self->total_ns >= INT64_C(1) << 62)
        return td_fail(profile->task->err, TD_DAMAGED,
                       "with %.*s, its durations add up to over a century", TD_QUOTE(event->name));
    return SQLITE_OK;
}

static int check_device(emitter *self, const td_event *event) {
    int64_t last = self->device;
    if (event->kind != TD_KERNEL || event->device == TD_NO_INT) return SQLITE_OK;
    self->device = event->device;
    if (last == TD_NO_INT || last == event->device) return SQLITE_OK;
    return td_task_warn(
        self->profile->task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET,
        "it has kernels of the devices %lld and %lld, which count as one rank in the summaries",
        (long long)last, (long long)event->device);
}

static int check_part(emitter *self, const td_event *event) {
    int64_t last = self->part;
    int64_t part = event->lane == TD_NO_INT ? 0 : self->profile->lanes.by_number[event->lane]->part;
    if (part != 0) self->part = part;
    if (last == 0 || last == self->part) return SQLITE_OK;
    return td_task_warn(self->profile->task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET,
                        "it merges the traces of several ranks, which count as one rank; load "
                        "those traces instead");
}

/* Kineto records collectives among the kernels, so where it has those, it has all. Ascend records
 * them apart, and without a category. */
static bool is_recorded_as_kernel(const td_event *event) {
    return event->kind == TD_KERNEL ||
           (event->kind == TD_COMM && event->category.data && !td_is_host_collective(event->name));
}

/* A span of an unknown category that was launched on a stream may well be a kernel. */
static bool is_other_device_work(const td_event *event) {
    if (event->kind == TD_COMM) return !td_is_host_collective(event->name);
    return event->kind == TD_OTHER && event->category.data && event->link != TD_NO_INT &&
           event->stream != TD_NO_INT && !td_text_starts_with(event->category, "cuda_");
}

static void note_work(emitter *self, const td_event *event) {
    td_profile *profile = self->profile;
    self->has_kernels |= is_recorded_as_kernel(event);
    self->has_other_work |= is_other_device_work(event);
    profile->task->profile.has_rough_starts |= td_profile_has_rough_start(profile, event);
}

static int check_kernels(const emitter *self) {
    td_task *task = self->profile->task;
    task->profile.has_kernels = self->has_kernels;
    task->profile.has_device = self->has_kernels || self->has_other_work;
    if (self->has_kernels || !self->has_other_work) return SQLITE_OK;
    return td_task_warn(task, TD_WARN_NO_KERNELS, TD_NO_OFFSET,
                        "it shows a device at work but has no kernels, so the time of computing is "
                        "not known");
}

static int shift_step(td_task *task, td_event *event) {
    if (event->step == TD_NO_STEP) return SQLITE_OK;
    if (event->step + task->job->step_offset < 0)
        return td_fail(task->err, TD_DAMAGED, "the step offset would move its step %lld below 0",
                       (long long)event->step);
    event->step += task->job->step_offset;
    return SQLITE_OK;
}

/* If a profile gives no rank, the writer assigns one, and applies the rank filter then. */
static bool is_chosen(const td_job *job, const td_event *event) {
    int64_t rank = event->rank == TD_NO_INT && job->selection ? job->likely_rank : event->rank;
    if (event->kind == TD_GROUP_MEMBER)
        return rank == TD_NO_INT || td_ranges_contain(job->ranks, rank);
    return rank == TD_NO_INT ? td_ranges_contain(job->steps, event->step)
                             : td_job_keeps(job, rank, event->step);
}

static int emit_record(void *context, td_event *event) {
    emitter *self = context;
    td_task *task = self->profile->task;
    bool is_needed;
    int rc = td_links_resolve(&self->links, event, &is_needed);
    if (rc != SQLITE_OK || !is_needed) return rc;
    if (event->rank == TD_NO_INT) {
        event->rank = self->profile->rank;
        rc = td_communication_classify(&self->communication, event);
        if (rc == SQLITE_OK) rc = check_part(self, event);
        if (rc == SQLITE_OK) rc = check_device(self, event);
    }
    note_work(self, event);
    if (rc == SQLITE_OK) rc = shift_step(task, event);
    if (rc != SQLITE_OK) return rc;

    if (!is_chosen(task->job, event)) {
        td_task_leave_out(task);
        return SQLITE_OK;
    }
    rc = check_times(self, event);
    return rc == SQLITE_OK ? add_record(self, event) : rc;
}

int td_emit(td_profile *profile) {
    emitter self = {.profile = profile,
                    .communication = {.patterns = &profile->task->options->communication},
                    .device = TD_NO_INT};
    int rc = td_links_build(&self.links, profile);
    if (rc == SQLITE_OK) rc = td_describe_profile(&self.links);
    if (rc == SQLITE_OK) rc = td_profile_replay(profile, &profile->spool, emit_record, &self);
    if (rc == SQLITE_OK) rc = check_kernels(&self);
    td_links_free(&self.links);
    td_communication_free(&self.communication);
    td_buffer_free(&self.type);
    td_buffer_free(&self.lane);
    td_buffer_free(&self.group);
    return rc;
}
