#include "loaders/profile/links.h"

#include "loaders/profile/blocks.h"
#include "loaders/profile/classify.h"
#include "loaders/profile/inputs.h"

#include <limits.h>
#include <stdlib.h>

/* Reads are small, because kernels that follow each other may be of operators far apart. */
enum { OPERATOR_STRIDE_BYTES = 4 << 10 };

/* The numbers of a launch's note. */
enum { LAUNCH_TIME, OPERATOR_INDEX, OPERATOR_OFFSET };

/* What it takes to find the launch of some work on a device. */
typedef struct work_key {
    int64_t index, lane, link, start;
} work_key;

static td_note_key key_of(td_topic topic, int64_t number) {
    return (td_note_key){topic, number, 0, 0};
}

static td_note_key key_at(td_topic topic, const td_event *event) {
    return (td_note_key){topic, event->lane, event->start, 0};
}

static int add_point(td_links *links, int64_t lane, const td_event *event, int64_t id,
                     td_topic topic) {
    int64_t until = event->start + (event->dur == TD_NO_INT ? 0 : event->dur);
    return td_sorter_add(&links->intervals,
                         &(td_interval){lane, event->start, until, id, topic, .is_point = true});
}

static const td_lane *lane_at(const td_links *links, int64_t number) {
    return links->profile->lanes.by_number[number];
}

/* An operator that never ended enters no total, so those within it must. */
static int add_operator(td_links *links, const td_event *op) {
    td_interval span = {op->lane, op->start, INT64_MAX, op->index, op->offset, .is_point = false};
    if (op->dur != TD_NO_INT) {
        span.end = op->start + op->dur;
        span.name = (uint64_t)td_name_hash(op->name) | 1;
    }
    if (!links->host) links->host = lane_at(links, op->lane)->process;
    return td_sorter_add(&links->intervals, &span);
}

static int add_launch(td_links *links, const td_event *event, td_topic topic) {
    if (event->link == TD_NO_INT) return SQLITE_OK;
    const td_lane *lane = lane_at(links, event->lane);
    if (topic == TD_NOTE_API_LAUNCH && lane->role == TD_PLAIN_LANE) {
        links->has_several_callers |= links->caller && links->caller != lane->process;
        links->caller = lane->process;
    }
    links->has_launches = true;
    return add_point(links, event->lane, event, event->link, topic);
}

static int add_memory_change(td_links *links, const td_event *change) {
    int rc = td_blocks_add(&links->blocks, change);
    if (rc != SQLITE_OK || change->bytes < 0) return rc;
    return add_point(links, change->lane, change, change->index, TD_NOTE_ALLOCATOR);
}

static int add_flow(td_links *links, const td_event *flow) {
    if (td_text_is(flow->category, "MsTx"))
        return td_notes_put(&links->notes, key_at(TD_NOTE_MARK_FLOW, flow),
                            (td_note){{flow->link}});
    bool is_from_api = flow->category.data && !td_text_is(flow->category, "async_npu");
    if (flow->kind == TD_FLOW_START)
        return add_launch(links, flow, is_from_api ? TD_NOTE_API_LAUNCH : TD_NOTE_OP_LAUNCH);
    return add_point(links, flow->lane, flow, flow->link,
                     is_from_api ? TD_NOTE_API_FLOW : TD_NOTE_OP_FLOW);
}

static bool runs_on_device(const td_event *event) {
    return event->kind == TD_KERNEL || event->kind == TD_COMM || event->kind == TD_COPY ||
           (event->kind == TD_OTHER && event->task_id != TD_NO_INT);
}

static work_key work_key_of(const td_event *task) {
    return (work_key){task->index, task->lane, task->link, task->start};
}

/* Ascend's tasks have no category. Its files name the steps of those that have one. */
static bool is_kinetos(const td_event *task) {
    return task->category.data != NULL;
}

/* Indexes a device task, so that its neighbours and a flow that ends inside it can find it. */
static int add_task(td_links *links, const td_event *task) {
    if (!runs_on_device(task)) return SQLITE_OK;
    work_key key = work_key_of(task);
    int rc = is_kinetos(task) ? td_spool_write(&links->work, TD_KEY(key)) : SQLITE_OK;
    if (rc != SQLITE_OK || !links->profile->has_flows || task->dur == TD_NO_INT) return rc;
    return td_sorter_add(&links->intervals,
                         &(td_interval){task->lane, task->start, task->start + task->dur,
                                        task->index, TD_NO_INT, .is_point = false});
}

/* A task belongs to the last collective of its group that started before it, so collectives are
 * indexed without an end. */
static int add_communication(td_links *links, const td_event *event) {
    td_lane *lane = links->profile->lanes.by_number[event->lane];
    if (event->kind == TD_COMM) {
        if (event->operation != TD_NO_INT || !lane->is_group) return add_task(links, event);
        return td_sorter_add(&links->intervals,
                             &(td_interval){event->lane, event->start, INT64_MAX, event->index,
                                            TD_NO_INT, .is_point = false});
    }
    links->has_comm_tasks = true;
    links->has_transfers |= event->bytes > 0;
    const td_lane *group = event->operation == TD_NO_INT ? td_group_lane_of(lane) : NULL;
    return group ? add_point(links, group->number, event, event->index, TD_NOTE_TASK_COLLECTIVE)
                 : SQLITE_OK;
}

/* In a trace, the device's copy of a mark is a task without a type, at the end of the mark's
 * flow. */
static bool may_be_mark_copy(const td_event *event) {
    return event->kind == TD_OTHER && !event->core.data && event->stream != TD_NO_INT;
}

static bool is_source(const td_event *event) {
    return (event->kind == TD_COMM && event->from == TD_FROM_TIMELINE) ||
           event->kind == TD_MARK_COPY || may_be_mark_copy(event);
}

static void widen_time(td_links *links, const td_event *event) {
    int64_t end = event->start + (event->dur == TD_NO_INT ? 0 : event->dur);
    if (event->start != 0 && event->start < links->earliest) links->earliest = event->start;
    if (end > links->latest) links->latest = end;
}

static int index_record(void *context, td_event *event) {
    td_links *links = context;
    int rc = td_duplicates_index(&links->duplicates, event);
    if (rc == SQLITE_OK && is_source(event)) rc = td_event_write(&links->sources, event);
    if (event->step > TD_NO_STEP && event->step < links->first_step)
        links->first_step = event->step;
    if (event->step > links->last_step) links->last_step = event->step;
    if (event->from == TD_FROM_REPORT || event->kind == TD_REPORTED_LINK)
        links->prefers_reports = links->profile->is_timeline_cut;
    if (rc != SQLITE_OK || event->start == TD_NO_INT) return rc;
    if (!td_profile_has_rough_start(links->profile, event)) widen_time(links, event);
    switch (event->kind) {
    case TD_MEMORY_CHANGE:
        return add_memory_change(links, event);
    case TD_OP:
        return add_operator(links, event);
    case TD_API:
        return add_launch(links, event, TD_NOTE_API_LAUNCH);
    case TD_STEP:
        return td_steps_add(&links->steps, event);
    case TD_FLOW_START:
    case TD_FLOW_END:
        return add_flow(links, event);
    case TD_COMM:
    case TD_COMM_TASK:
        return add_communication(links, event);
    default:
        return add_task(links, event);
    }
}

/* Each process counts its correlation ids by itself. */
static td_note_key launch_key(const td_lane *lane, td_topic topic, int64_t link) {
    bool is_kineto = topic == TD_NOTE_API_LAUNCH && lane->role == TD_PLAIN_LANE;
    return (td_note_key){topic, link, lane->part, is_kineto ? lane->process->lanes->number : 0};
}

static int note_nesting(td_links *links, int64_t index) {
    if (!links->is_nested)
        links->is_nested = calloc((size_t)links->profile->count / CHAR_BIT + 1, 1);
    if (!links->is_nested) return SQLITE_NOMEM;
    links->is_nested[index / CHAR_BIT] |= 1U << index % CHAR_BIT;
    return SQLITE_OK;
}

bool td_links_is_nested(const td_links *links, const td_event *event) {
    return links->is_nested &&
           links->is_nested[event->index / CHAR_BIT] >> event->index % CHAR_BIT & 1;
}

static int note_enclosure(void *context, const td_interval *point, const td_interval *span) {
    td_links *links = context;
    td_notes *notes = &links->notes;
    if (!point->is_point) return note_nesting(links, point->id);
    td_topic topic = (td_topic)point->detail;
    if (topic == TD_NOTE_OP_LAUNCH || topic == TD_NOTE_API_LAUNCH) {
        bool has_operator = span && span->detail != TD_NO_INT;
        td_note launch = {{point->start, has_operator ? span->id : TD_NO_INT,
                           has_operator ? span->detail : TD_NO_INT}};
        return td_notes_put(notes, launch_key(lane_at(links, point->lane), topic, point->id),
                            launch);
    }
    if (!span) return SQLITE_OK;
    if (topic == TD_NOTE_ALLOCATOR)
        return td_notes_put(notes, key_of(topic, point->id), (td_note){{span->detail}});
    if (topic == TD_NOTE_TASK_COLLECTIVE)
        return td_notes_put(notes, key_of(topic, point->id), (td_note){{span->id}});
    return td_notes_put(notes, key_of(topic, span->id), (td_note){{point->id}});
}

/* Sets `*number` to the note's first number, if there is such a note. */
static int find_number(td_links *links, td_note_key key, int64_t *number, bool *is_found) {
    td_note note = {{*number}};
    int rc = td_notes_get(&links->notes, key, &note, is_found);
    *number = note.numbers[0];
    return rc;
}

static int detect_mark_copy(td_links *links, td_event *event) {
    bool has_flow = false;
    if (!may_be_mark_copy(event)) return SQLITE_OK;
    int rc = find_number(links, key_at(TD_NOTE_MARK_FLOW, event), &event->link, &has_flow);
    if (has_flow) event->kind = TD_MARK_COPY;
    return rc;
}

/* Finds a mark's times on the device, through the flow that starts at the mark or else through the
 * mark's own link. */
static int find_mark_copy(td_links *links, td_event *mark) {
    td_note times = {{mark->device_start, mark->device_dur}};
    int64_t link = mark->link;
    bool is_found;
    int rc = find_number(links, key_at(TD_NOTE_MARK_FLOW, mark), &link, &is_found);
    if (rc == SQLITE_OK)
        rc = td_notes_get(&links->source_notes, key_of(TD_NOTE_MARK_COPY, link), &times, &is_found);
    mark->device_start = times.numbers[0];
    mark->device_dur = times.numbers[1];
    return rc;
}

/* Finds a task's launch, through the flow that ends in the task or else through the task's own
 * link. If several processes have a launch with that link, its operator is not known. */
static int follow_to_launch(td_links *links, work_key task, td_topic flow, td_topic launches,
                            td_note *launch, bool *is_found) {
    td_note_key key = {launches, task.link, lane_at(links, task.lane)->part, TD_ANY};
    int rc = find_number(links, key_of(flow, task.index), &key.a, is_found);
    if (rc == SQLITE_OK) rc = td_notes_get_floor(&links->notes, &key, launch, is_found);
    if (rc != SQLITE_OK || !*is_found || !links->has_several_callers) return rc;

    bool is_ambiguous = false;
    key.c--;
    rc = td_notes_get_floor(&links->notes, &key, &(td_note){0}, &is_ambiguous);
    if (rc != SQLITE_OK || !is_ambiguous) return rc;
    launch->numbers[OPERATOR_INDEX] = launch->numbers[OPERATOR_OFFSET] = TD_NO_INT;
    return td_task_warn(
        links->profile->task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET,
        "it merges processes whose correlation ids collide, so they count as one "
        "rank and kernels lack their operators; load the traces of the ranks instead");
}

/* The framework's flow is tried first, because the API call may be made later, from a queue. */
static int find_launch(td_links *links, work_key task, td_note *launch, bool *is_found) {
    int rc = follow_to_launch(links, task, TD_NOTE_OP_FLOW, TD_NOTE_OP_LAUNCH, launch, is_found);
    if (rc != SQLITE_OK || *is_found) return rc;
    return follow_to_launch(links, task, TD_NOTE_API_FLOW, TD_NOTE_API_LAUNCH, launch, is_found);
}

static int build_streams(td_links *links) {
    td_spool_reader reader = td_spool_reader_of(&links->work, 0);
    const char *bytes = NULL;
    work_key work;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_spool_read(&reader, sizeof work, &bytes)) == SQLITE_ROW) {
        td_note launch;
        bool is_found = false;
        memcpy(&work, bytes, sizeof work);
        rc = find_launch(links, work, &launch, &is_found);
        if (rc == SQLITE_OK && is_found)
            rc = td_streams_add(&links->streams, work.lane, work.start,
                                td_steps_at(&links->steps, launch.numbers[LAUNCH_TIME]));
    }
    td_buffer_free(&reader.window);
    return rc == SQLITE_DONE ? td_streams_seal(&links->streams) : rc;
}

/* The device runs behind the host, so its clock says little about the host's steps. */
static int place_without_launch(td_links *links, td_event *task) {
    if (task->step != TD_NO_INT || !links->has_launches || !links->steps.are_hosts)
        return SQLITE_OK;
    task->step = TD_NO_STEP;
    if (!is_kinetos(task) || task->start == TD_NO_INT) return SQLITE_OK;
    int rc = links->streams.by_time ? SQLITE_OK : build_streams(links);
    if (rc != SQLITE_OK) return rc;
    bool is_guess;
    task->step = td_streams_step_of(&links->streams, task, &is_guess);
    if (!is_guess || task->kind == TD_COPY) return SQLITE_OK;
    return td_task_warn(links->profile->task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET,
                        "the kernel %.*s has no launch, and is put in the step that its device had "
                        "last begun",
                        TD_QUOTE(task->name));
}

/* The texts of `op` are valid until the next call. */
static int read_operator(td_links *links, int64_t offset, td_event *op) {
    links->operators.next = offset;
    int rc = td_event_read(&links->operators, op);
    return rc == SQLITE_ROW ? SQLITE_OK : rc;
}

static int take_from_operator(td_links *links, int64_t offset, td_event *task) {
    td_event op;
    int rc = read_operator(links, offset, &op);
    if (rc != SQLITE_OK) return rc;
    task->launched_by = op.name;
    if (task->kind != TD_KERNEL || !is_kinetos(task)) return SQLITE_OK;
    task->shapes = td_input_shapes(op.args, &links->shapes);
    task->dtypes = td_input_dtypes(op.args, &links->dtypes);
    return links->shapes.failed || links->dtypes.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static int link_to_launch(td_links *links, td_event *task) {
    td_note launch;
    bool is_found = false;
    int rc = find_launch(links, work_key_of(task), &launch, &is_found);
    if (rc != SQLITE_OK) return rc;
    if (!is_found) return place_without_launch(links, task);
    if (task->step == TD_NO_INT && links->steps.are_hosts)
        task->step = td_steps_at(&links->steps, launch.numbers[LAUNCH_TIME]);
    task->launcher = launch.numbers[OPERATOR_INDEX];
    if (task->launcher == TD_NO_INT) return SQLITE_OK;
    return take_from_operator(links, launch.numbers[OPERATOR_OFFSET], task);
}

/* Makes a change that takes memory the allocation of a block. */
static int link_block(td_links *links, td_event *block) {
    int64_t release = TD_NO_INT;
    int64_t offset = TD_NO_INT;
    bool is_found;
    block->kind = TD_ALLOCATION;
    int rc = find_number(links, key_of(TD_NOTE_RELEASE, block->index), &release, &is_found);
    if (rc == SQLITE_OK)
        rc = find_number(links, key_of(TD_NOTE_ALLOCATOR, block->index), &offset, &is_found);
    if (release != TD_NO_INT) block->dur = release - block->start;
    if (rc != SQLITE_OK || offset == TD_NO_INT) return rc;
    td_event op;
    rc = read_operator(links, offset, &op);
    if (rc == SQLITE_OK) block->name = op.name;
    return rc;
}

/* Sets the task's step to that of its collective, and `operation` to the collective's index if the
 * collective's figures are to be derived from its tasks. */
static int link_to_collective(td_links *links, td_event *task) {
    int64_t operation = task->operation;
    td_note collective = {{TD_NO_INT, task->step}};
    bool is_found;
    int rc =
        find_number(links, key_of(TD_NOTE_TASK_COLLECTIVE, task->index), &operation, &is_found);
    if (rc == SQLITE_OK)
        rc = td_notes_get(&links->source_notes, key_of(TD_NOTE_COLLECTIVE, operation), &collective,
                          &is_found);
    task->operation = links->prefers_reports ? TD_NO_INT : collective.numbers[0];
    task->step = collective.numbers[1];
    return rc;
}

static int complete(td_links *links, td_event *event) {
    int rc = td_duplicates_merge_tables(&links->duplicates, event);
    if (rc == SQLITE_OK && runs_on_device(event)) rc = link_to_launch(links, event);
    if (rc == SQLITE_OK && event->kind == TD_COMM_TASK) rc = link_to_collective(links, event);
    if (rc == SQLITE_OK && event->kind == TD_MARK && event->domain.data)
        rc = find_mark_copy(links, event);
    if (event->step == TD_NO_INT) event->step = td_steps_at(&links->steps, event->start);
    return rc == SQLITE_OK ? td_duplicates_merge_report(&links->duplicates, event) : rc;
}

/* Notes what other records need from this one. They may come before it in the file. */
static int note_source(void *context, td_event *event) {
    td_links *links = context;
    int rc = detect_mark_copy(links, event);
    if (rc == SQLITE_OK && event->kind == TD_MARK_COPY && event->link != TD_NO_INT)
        return td_notes_put(&links->source_notes, key_of(TD_NOTE_MARK_COPY, event->link),
                            (td_note){{event->start, event->dur}});
    if (rc != SQLITE_OK || event->kind != TD_COMM || !links->has_comm_tasks) return rc;
    rc = complete(links, event);
    if (rc != SQLITE_OK) return rc;
    int64_t operation = event->operation == TD_NO_INT ? event->index : event->operation;
    return td_notes_put(&links->source_notes, key_of(TD_NOTE_COLLECTIVE, operation),
                        (td_note){{event->index, event->step}});
}

int td_links_build(td_links *links, td_profile *profile) {
    size_t memory = profile->task->memory;
    td_error *err = profile->task->err;
    *links = (td_links){
        .profile = profile,
        .notes = td_notes_make(memory / 4, err),
        .sources = {.budget = memory / 32, .err = err},
        .source_notes = td_notes_make(memory / 16, err),
        .duplicates = {&links->notes, profile->table_rounding_ns,
                       .log = {.budget = memory / 16, .err = err}},
        .intervals = td_enclosure_make(memory / 4, err),
        .blocks = td_blocks_make(memory / 16, err),
        .work = {.budget = memory / 32, .err = err},
        .streams = td_streams_make(memory / 16, err),
        .operators = td_spool_reader_of(&profile->spool, OPERATOR_STRIDE_BYTES),
        .earliest = INT64_MAX,
        .first_step = INT64_MAX,
        .last_step = TD_NO_STEP,
    };
    int rc = td_profile_replay(profile, &profile->spool, index_record, links);
    td_steps_sort(&links->steps);
    if (rc == SQLITE_OK) rc = td_enclosure_sweep(&links->intervals, note_enclosure, links);
    td_sorter_free(&links->intervals);
    if (rc == SQLITE_OK) rc = td_blocks_pair(&links->blocks, &links->notes);
    td_sorter_free(&links->blocks);
    if (rc == SQLITE_OK) rc = td_notes_seal(&links->notes);
    if (rc == SQLITE_OK) rc = td_profile_replay(profile, &links->sources, note_source, links);
    return rc == SQLITE_OK ? td_notes_seal(&links->source_notes) : rc;
}

int td_links_resolve(td_links *links, td_event *event, bool *is_needed) {
    bool is_repeat = false;
    int rc = detect_mark_copy(links, event);
    if (rc == SQLITE_OK && event->kind == TD_MEMORY_CHANGE && event->bytes > 0)
        rc = link_block(links, event);
    if (rc == SQLITE_OK) rc = td_duplicates_is_repeat(&links->duplicates, event, &is_repeat);
    is_repeat |= event->kind == TD_REPORTED_LINK && links->has_transfers && !links->prefers_reports;
    *is_needed = event->kind < TD_UNCLASSIFIED && !is_repeat;
    return rc == SQLITE_OK && *is_needed ? complete(links, event) : rc;
}

void td_links_free(td_links *links) {
    td_sorter_free(&links->intervals);
    td_steps_free(&links->steps);
    td_duplicates_free(&links->duplicates);
    td_notes_free(&links->notes);
    td_spool_free(&links->sources);
    td_notes_free(&links->source_notes);
    td_sorter_free(&links->blocks);
    td_spool_free(&links->work);
    td_streams_free(&links->streams);
    td_buffer_free(&links->operators.window);
    td_buffer_free(&links->shapes);
    td_buffer_free(&links->dtypes);
    free(links->is_nested);
}
