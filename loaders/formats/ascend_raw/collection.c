#include "loaders/formats/ascend_raw/collection.h"

#include "loaders/formats/ascend_raw/calls.h"
#include "loaders/formats/ascend_raw/join.h"
#include "loaders/formats/ascend_raw/marks.h"
#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/owners.h"
#include "loaders/formats/ascend_raw/runs.h"
#include "loaders/formats/ascend_raw/steps.h"
#include "loaders/formats/ascend_raw/stream.h"

#include <stdlib.h>

static void read_setup(td_raw *raw, td_raw_setup *setup, int64_t device) {
    if (raw->rc != SQLITE_OK) return;
    td_error *err = raw->profile->task->err;
    raw->rc = device > UINT16_MAX
                  ? td_fail(err, TD_DAMAGED, "no device has the number %lld", (long long)device)
                  : td_raw_setup_read(setup, raw->slices->collection, device, err);
    if (raw->rc == TD_DAMAGED || raw->rc == TD_UNREADABLE)
        td_error_set(err, TD_NO_OFFSET, "it is a raw msprof collection, but %s", err->message);
}

static void check_coverage(td_raw *raw) {
    static const char *const contents[] = {
        [TD_CAPTURED_GRAPHS] = "captured ACL graphs",
        [TD_AICPU_RECORDS] = "the AI CPU's own records, and the collectives that it drives,",
        [TD_OLD_HOST_LAYOUT] = "host records in the old layout",
    };
    td_task *task = raw->profile->task;
    if (td_raw_has(raw, TD_RAW_HOST, TD_OLD_HOST_LAYOUT) &&
        !td_raw_has(raw, TD_RAW_HOST, TD_API_EVENT))
        raw->rc = td_fail(task->err, TD_DAMAGED,
                          "it is a raw msprof collection in the old host layout (Framework.*, "
                          "runtime.*, AclModule.*), which is not covered; export it with msprof");
    for (const td_raw_slice *slice = raw->slices; slice < raw->slices + raw->slice_count; slice++) {
        if (slice->stream < TD_RAW_STREAMS || slice->is_done_file) continue;
        task->file = slice->file;
        td_raw_warn(raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                    "%s are not covered; msprof's own export has them", contents[slice->stream]);
    }
    task->file = TD_MAIN_FILE;
}

/* Any stream may be absent, but some make sense only with another. */
static void require(td_raw *raw, bool is_needed, int64_t device, td_raw_stream stream) {
    if (is_needed && !td_raw_has(raw, device, stream))
        td_raw_warn(raw, TD_WARN_CUT, TD_NO_OFFSET, "all slices of %s are missing",
                    td_raw_layouts[stream].stem);
}

static bool has_dynamic(const td_raw *raw, td_raw_stream stream) {
    for (const td_raw_slice *slice = raw->slices; slice < raw->slices + raw->slice_count; slice++)
        if (slice->stream == stream && !slice->is_static) return true;
    return false;
}

/* Dynamic operators need "aging" slices; those of a static graph cannot stand in. */
static void check_host_streams(td_raw *raw) {
    static const td_raw_stream of_tasks[] = {TD_TYPE_INFO_DIC, TD_HASH_DIC, TD_API_EVENT};
    static const td_raw_stream of_operators[] = {TD_API_EVENT, TD_TASK_TRACK, TD_NODE_BASIC_INFO};
    for (size_t i = 0; i < TD_COUNT(of_tasks); i++)
        require(raw, td_raw_has(raw, TD_RAW_HOST, TD_TASK_TRACK), TD_RAW_HOST, of_tasks[i]);
    if (!has_dynamic(raw, TD_NODE_BASIC_INFO) && !has_dynamic(raw, TD_TENSOR_INFO)) return;
    for (size_t i = 0; i < TD_COUNT(of_operators); i++)
        if (!has_dynamic(raw, of_operators[i]))
            td_raw_warn(raw, TD_WARN_CUT, TD_NO_OFFSET, "all slices of aging.%s are missing",
                        td_raw_layouts[of_operators[i]].stem);
}

static void read_id_mode(void *context, const td_raw_record *record) {
    ((td_raw *)context)->has_expanded_ids |= record->bytes[24] == 1;
}

static void read_host(td_raw *raw, td_raw_queue *launches) {
    check_host_streams(raw);
    td_raw_read_names(raw);
    td_raw_read(raw, TD_RAW_HOST, TD_EXPAND_STREAM_SPEC, read_id_mode, raw);

    td_raw_queue spans = td_raw_queue_make(raw, sizeof(td_raw_call));
    td_raw_read_calls(raw, &spans);
    td_raw_find_owners(raw, &spans, launches);
    td_raw_queue_free(&spans);
}

static void read_device(td_raw *raw, int64_t device, td_raw_queue *launches) {
    read_setup(raw, &raw->device, device);
    td_raw_stream log = raw->device.has_hwts ? TD_HWTS : TD_STARS_SOC;
    require(raw, td_raw_has(raw, device, log), TD_RAW_HOST, TD_TASK_TRACK);
    require(raw, td_raw_has(raw, TD_RAW_HOST, TD_TASK_TRACK), device, log);

    td_raw_queue runs = td_raw_queue_make(raw, sizeof(td_raw_task));
    td_raw_read_steps(raw, &runs);
    td_raw_read_runs(raw, &runs);
    td_raw_join(raw, launches, &runs);
    td_raw_queue_free(&runs);
}

/* The device after `device` that has slices, or TD_NO_INT. */
static int64_t next_device(const td_raw *raw, int64_t device) {
    for (size_t i = 0; i < raw->slice_count; i++)
        if (raw->slices[i].device > device) return raw->slices[i].device;
    return TD_NO_INT;
}

/* Drops the tasks of the devices before `next`, which have no slices. */
static void skip_lost_devices(td_raw *raw, td_raw_queue *launches, int64_t next) {
    for (const td_raw_key *key; (key = td_raw_peek(launches)); td_raw_take(launches, NULL)) {
        long long device = (long long)(key->a >> 16);
        if (device >= next) return;
        td_raw_warn(raw, TD_WARN_CUT, TD_NO_OFFSET,
                    "the host launched tasks on device %lld, whose slices are missing", device);
    }
}

static void read_collection(td_raw *raw) {
    check_coverage(raw);
    /* A chip that is not covered is refused before any work is done. */
    for (int64_t device = TD_RAW_HOST; (device = next_device(raw, device)) != TD_NO_INT;)
        read_setup(raw, &raw->device, device);
    read_setup(raw, &raw->host, TD_RAW_HOST);

    td_raw_queue launches = td_raw_queue_make(raw, sizeof(td_raw_task));
    read_host(raw, &launches);
    for (int64_t device = TD_RAW_HOST; (device = next_device(raw, device)) != TD_NO_INT;) {
        skip_lost_devices(raw, &launches, device);
        read_device(raw, device, &launches);
    }
    skip_lost_devices(raw, &launches, INT64_MAX);
    td_raw_queue_free(&launches);
    td_raw_read_marks(raw);
}

static int decode(td_profile *profile, const td_raw_slice *slices, size_t count, int64_t *next_id) {
    const td_task *task = profile->task;
    td_raw raw = {
        .profile = profile,
        .slices = slices,
        .slice_count = count,
        .next_id = *next_id,
        .names = td_spill_map_make(task->memory / 8, task->err),
        .notes = td_spill_map_make(task->memory / 4, task->err),
    };
    read_collection(&raw);
    *next_id = raw.next_id;
    td_spill_map_free(&raw.names);
    td_spill_map_free(&raw.notes);
    td_arena_free(&raw.texts);
    td_buffer_free(&raw.args);
    return raw.rc;
}

bool td_raw_is_among(const td_job *job) {
    td_raw_slice slice;
    for (int file = 0; file < job->file_count; file++)
        if (td_raw_slice_parse(td_text_of(job->files[file].path), &slice)) return true;
    return false;
}

int td_raw_read_collections(td_profile *profile, const char *path) {
    (void)path;
    const td_job *job = profile->task->job;
    td_raw_slice *slices = calloc((size_t)job->file_count, sizeof *slices);
    if (!slices) return SQLITE_NOMEM;
    size_t count = 0;
    for (int file = 0; file < job->file_count; file++) {
        slices[count].file = file;
        count += td_raw_slice_parse(td_text_of(job->files[file].path), &slices[count]);
    }
    qsort(slices, count, sizeof *slices, td_raw_slice_compare);

    int64_t next_id = 0;
    int rc = SQLITE_OK;
    for (size_t first = 0, end = 0; rc == SQLITE_OK && first < count; first = end) {
        while (end < count && td_text_equal(slices[end].collection, slices[first].collection))
            end++;
        rc = decode(profile, slices + first, end - first, &next_id);
    }
    free(slices);
    return rc;
}
