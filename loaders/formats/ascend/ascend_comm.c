#include "loaders/formats/ascend/ascend_comm.h"

#include "loaders/base/number.h"
#include "loaders/profile/group.h"
#include "loaders/read/json/json.h"

enum { MICRO = 3, MILLI = 6, MEGA = 6 };

typedef struct report {
    td_profile *profile;
    td_json json;
    /* Adds what one member called "<op>@<group>" says. */
    int (*read_op)(struct report *, const td_json_value *op, td_event *event);
} report;

static int64_t scaled(const td_json_value *object, const char *key, int power) {
    int64_t value;
    return td_parse_scaled(td_json_text(td_json_member(object, key)), power, &value) ? value
                                                                                     : TD_NO_INT;
}

/* SDMA is the sum of the links within a host, where those are given. */
static int64_t transit_bytes(const td_json_value *links) {
    static const char *const parts[] = {"SDMA", "RDMA"};
    int64_t total = 0;
    for (size_t i = 0; i < TD_COUNT(parts); i++) {
        int64_t bytes = scaled(td_json_member(links, parts[i]), "Transit Size(MB)", MEGA);
        if (bytes > 0 && bytes < TD_INT_LIMIT) total += bytes;
    }
    return links ? total : TD_NO_INT;
}

static int read_times(report *file, const td_json_value *op, td_event *event) {
    const td_json_value *times = td_json_member(op, "Communication Time Info");
    if (td_text_starts_with(event->name, "Total")) return SQLITE_OK;
    event->kind = TD_COMM;
    event->from = TD_FROM_REPORT;
    event->start = scaled(times, "Start Timestamp(us)", MICRO);
    event->dur = scaled(times, "Elapse Time(ms)", MILLI);
    event->transit = scaled(times, "Transit Time(ms)", MILLI);
    event->wait = scaled(times, "Wait Time(ms)", MILLI);
    event->sync = scaled(times, "Synchronization Time(ms)", MILLI);
    event->idle = scaled(times, "Idle Time(ms)", MILLI);
    event->bytes = transit_bytes(td_json_member(op, "Communication Bandwidth Info"));
    if (event->dur < 0)
        return td_json_reject(&file->json, "%.*s has no Elapse Time", TD_QUOTE(op->key));
    if (event->start == TD_NO_INT) event->dur = TD_NO_INT;
    int rc = td_profile_lane(file->profile, td_text_of("HCCL"), td_text_of("Communication"),
                             &event->lane);
    return rc == SQLITE_OK ? td_profile_add(file->profile, event) : rc;
}

/* Entries such as "allreduce-top1" repeat operations that "allreduce-total" already counts. msprof
 * lists each operation by name instead, and then a total. */
static bool may_be_summed(td_text name) {
    td_text pick = td_text_take_last(&name, '-');
    if (td_text_starts_with(pick, "top") || td_text_starts_with(pick, "bottom")) return false;
    return !td_text_is(pick, "middle") && !td_text_starts_with(pick, "Total");
}

static int read_links(report *file, const td_json_value *op, td_event *event) {
    if (!may_be_summed(event->name)) return SQLITE_OK;
    event->kind = TD_REPORTED_LINK;
    TD_JSON_EACH (link, op) {
        td_text ends = link->key;
        event->link_type = td_json_text(td_json_member(link, "Transport Type"));
        event->bytes = scaled(link, "Transit Size(MB)", MEGA);
        event->transit = scaled(link, "Transit Time(ms)", MILLI);
        if (!td_parse_digits(td_text_take_first(&ends, '-'), &event->src) ||
            !td_parse_digits(ends, &event->dst) || event->bytes < 0 || event->transit < 0)
            return td_json_reject(&file->json, "%.*s has a link without its ends, size or time",
                                  TD_QUOTE(op->key));
        int rc = td_profile_add(file->profile, event);
        if (rc != SQLITE_OK) return rc;
    }
    return SQLITE_OK;
}

static int read_op(report *file, const td_json_value *op, int64_t step) {
    td_event event = td_event_make(TD_NO_INT);
    td_text rest = op->key;
    event.name = td_text_take_first(&rest, '@');
    event.group = rest;
    event.step = step;
    return file->read_op(file, op, &event);
}

/* A step holds the lists "p2p" and "collective". A long step is too large to parse at once, so its
 * operations are read one by one. */
static int read_step(report *file, int64_t step) {
    td_json *json = &file->json;
    const td_json_value *op = NULL;

    int rc = td_json_enter_object(json, "a step");
    while (rc == SQLITE_OK && (rc = td_json_next_member_except(json, "*", &op)) == SQLITE_ROW) {
        rc = td_json_enter_object(json, "a list of operations");
        while (rc == SQLITE_OK && (rc = td_json_next_member(json, &op)) == SQLITE_ROW)
            rc = read_op(file, op, step);
        rc = td_done(rc);
    }
    return td_done(rc);
}

/* torch_npu has a level of steps, "step50" or "step"; msprof has none. */
static int read_report(report *file, const char *path) {
    td_task *task = file->profile->task;
    td_json *json = &file->json;
    const td_json_value *op = NULL;
    int rc = td_json_open(json, path, task->meter, task->err);
    if (rc == SQLITE_OK) rc = td_json_enter_object(json, "the file");
    while (rc == SQLITE_OK && (rc = td_json_next_member_except(json, "step*", &op)) == SQLITE_ROW) {
        int64_t step = TD_NO_INT;
        if (!op) td_numbered_name(json->key, "step", &step);
        rc = op ? read_op(file, op, step) : read_step(file, step);
    }
    if (rc == SQLITE_DONE) rc = td_json_finish(json);
    td_json_close(json);
    return rc;
}

int td_ascend_read_communication(td_profile *profile, const char *path) {
    return read_report(&(report){.profile = profile, .read_op = read_times}, path);
}

int td_ascend_read_matrix(td_profile *profile, const char *path) {
    return read_report(&(report){.profile = profile, .read_op = read_links}, path);
}

static int add_members(td_profile *profile, td_text group, const td_json_value *ranks) {
    td_event member = td_event_make(TD_GROUP_MEMBER);
    member.group = group;
    member.src = 0;
    TD_JSON_EACH (rank, ranks) {
        member.dst = td_json_int(rank);
        int rc = td_profile_add(profile, &member);
        if (rc != SQLITE_OK) return rc;
        member.src++;
    }
    return SQLITE_OK;
}

static int add_groups(td_profile *profile, const td_json_value *groups) {
    td_buffer room = {0};
    int rc = SQLITE_OK;
    TD_JSON_EACH (group, groups) {
        const td_json_value *ranks = td_json_member(group, "global_ranks");
        td_text hash = td_group_hash(group->key, &room);
        if (room.failed) rc = SQLITE_NOMEM;
        if (rc == SQLITE_OK && td_json_is(ranks, TD_JSON_ARRAY))
            rc = add_members(profile, hash, ranks);
    }
    td_buffer_free(&room);
    return rc;
}

static int find_groups(void *profile, td_json *json, const td_json_value *member) {
    (void)json;
    return td_text_is(member->key, "parallel_group_info") ? add_groups(profile, member) : SQLITE_OK;
}

int td_ascend_read_metadata(td_profile *profile, const char *path) {
    return td_json_read_members(path, profile->task->meter, find_groups, profile,
                                profile->task->err);
}
