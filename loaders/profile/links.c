#include "loaders/profile/links.h"

#include "loaders/profile/classify.h"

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
                         &(td_interval){lane, event->start, until, id, topic, true});
}

static int add_name(td_links *links, int64_t hash, td_text name) {
    int64_t *recent = &links->recent_names[(size_t)hash % TD_COUNT(links->recent_names)];
    if (*recent == hash) return SQLITE_OK;
    *recent = hash;
    int rc = td_spill_map_get(&links->names, TD_KEY(hash), NULL, 0);
    if (rc != SQLITE_DONE) return rc == SQLITE_ROW ? SQLITE_OK : rc;
    return td_spill_map_put(&links->names, TD_KEY(hash), TD_TUPLE(td_txt(name)));
}

static int add_operator(td_links *links, const td_event *op) {
    int64_t name = td_name_hash(op->name);
    int64_t end = op->dur == TD_NO_INT ? INT64_MAX : op->start + op->dur;
    int rc = add_name(links, name, op->name);
    if (rc != SQLITE_OK) return rc;
    return td_sorter_add(&links->intervals,
                         &(td_interval){op->lane, op->start, end, op->index, name, false});
}

static int add_launch(td_links *links, const td_event *event, td_topic topic) {
    if (event->link == TD_NO_INT) return SQLITE_OK;
    links->has_launches = true;
    return add_point(links, event->lane, event, event->link, topic);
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

/* Indexes a device task, so that a flow that ends inside it can find it. */
static int add_task(td_links *links, const td_event *task) {
    if (!links->profile->has_flows || !runs_on_device(task) || task->dur == TD_NO_INT)
        return SQLITE_OK;
    return td_sorter_add(
        &links->intervals,
        &(td_interval){task->lane, task->start, task->start + task->dur, task->index, 0, false});
}

/* A task belongs to the last collective of its group that started before it, so collectives are
 * indexed without an end. */
static int add_communication(td_links *links, const td_event *event) {
    td_lane *lane = links->profile->lanes.by_number[event->lane];
    if (event->kind == TD_COMM) {
        if (event->operation != TD_NO_INT || !lane->is_group) return add_task(links, event);
        return td_sorter_add(&links->intervals, &(td_interval){event->lane, event->start, INT64_MAX,
                                                               event->index, 0, false});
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

static int index_record(void *context, td_event *event) {
    td_links *links = context;
    int rc = td_duplicates_index(&links->duplicates, event);
    if (rc == SQLITE_OK && is_source(event)) rc = td_event_write(&links->sources, event);
    links->has_steps |= event->step > TD_NO_STEP;
    if (event->from == TD_FROM_REPORT || event->kind == TD_REPORTED_LINK)
        links->prefers_reports = links->profile->is_timeline_cut;
    if (rc != SQLITE_OK || event->start == TD_NO_INT) return rc;
    if (event->start != 0 && event->start < links->earliest) links->earliest = event->start;
    switch (event->kind) {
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

static int note_enclosure(void *context, const td_interval *point, const td_interval *span) {
    td_notes *notes = context;
    td_topic topic = (td_topic)point->detail;
    if (topic == TD_NOTE_OP_LAUNCH || topic == TD_NOTE_API_LAUNCH) {
        td_note launch = {
            {point->start, span ? span->id : TD_NO_INT, span ? span->detail : TD_NO_INT}};
        return td_notes_put(notes, key_of(topic, point->id), launch);
    }
    if (!span) return SQLITE_OK;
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
 * link. */
static int follow_to_launch(td_links *links, const td_event *task, td_topic flow, td_topic launches,
                            td_note *launch, bool *is_found) {
    int64_t link = task->link;
    int rc = find_number(links, key_of(flow, task->index), &link, is_found);
    if (rc != SQLITE_OK) return rc;
    return td_notes_get(&links->notes, key_of(launches, link), launch, is_found);
}

/* The framework's flow is tried first, because the API call may be made later, from a queue. */
static int find_launch(td_links *links, const td_event *task, td_note *launch, bool *is_found) {
    int rc = follow_to_launch(links, task, TD_NOTE_OP_FLOW, TD_NOTE_OP_LAUNCH, launch, is_found);
    if (rc != SQLITE_OK || *is_found) return rc;
    return follow_to_launch(links, task, TD_NOTE_API_FLOW, TD_NOTE_API_LAUNCH, launch, is_found);
}

static int link_to_launch(td_links *links, td_event *task) {
    enum { TIME, OPERATOR, NAME };
    td_note launch;
    bool is_found = false;
    int rc = find_launch(links, task, &launch, &is_found);
    if (rc != SQLITE_OK) return rc;
    if (!is_found) {
        /* The device runs behind the host, so its clock says little about the host's steps. */
        if (task->step == TD_NO_INT && links->has_launches && links->steps.are_hosts)
            task->step = TD_NO_STEP;
        return SQLITE_OK;
    }
    if (task->step == TD_NO_INT && links->steps.are_hosts)
        task->step = td_steps_at(&links->steps, launch.numbers[TIME]);
    task->launcher = launch.numbers[OPERATOR];
    td_field name;
    rc = td_spill_map_get(&links->names, TD_KEY(launch.numbers[NAME]), &name, 1);
    if (rc != SQLITE_ROW) return td_done(rc);
    task->launched_by = name.text;
    return SQLITE_OK;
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
        .duplicates = {&links->notes, .log = {.budget = memory / 16, .err = err}},
        .intervals = td_enclosure_make(memory / 4, err),
        .names = td_spill_map_make(memory / 8, err),
        .earliest = INT64_MAX,
    };
    int rc = td_profile_replay(profile, &profile->spool, index_record, links);
    td_steps_sort(&links->steps);
    if (rc == SQLITE_OK && (links->has_launches || links->has_comm_tasks))
        rc = td_enclosure_sweep(&links->intervals, note_enclosure, &links->notes);
    td_sorter_free(&links->intervals);
    if (rc == SQLITE_OK) rc = td_notes_seal(&links->notes);
    if (rc == SQLITE_OK) rc = td_profile_replay(profile, &links->sources, note_source, links);
    return rc == SQLITE_OK ? td_notes_seal(&links->source_notes) : rc;
}

int td_links_resolve(td_links *links, td_event *event, bool *is_needed) {
    bool is_repeat = false;
    int rc = detect_mark_copy(links, event);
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
    td_spill_map_free(&links->names);
}
