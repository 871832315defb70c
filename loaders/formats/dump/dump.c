#include "loaders/formats/dump/dump.h"

#include "loaders/base/path.h"
#include "loaders/formats/dump/dump_entry.h"
#include "loaders/formats/dump/dump_filter.h"
#include "loaders/formats/dump/dump_layout.h"
#include "loaders/formats/dump/stacks.h"
#include "loaders/formats/verl.h"
#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"

enum { CONSTRUCT_FILE = 1, STACK_FILE };

typedef struct dump {
    td_task *task;
    td_json json;
    td_construct construct;
    td_stacks stacks;
    td_dump_filter filter;
    td_entry_reader entries;
    int64_t seq;
    td_buffer details; /* the members beside "data" */
} dump;

static bool looks_like_dump(const td_candidate *file) {
    return td_text_has(file->head, "\"data\"") && td_text_has(file->head, "\"task\"") &&
           td_text_has(file->head, "\"level\"");
}

static bool matches_debug(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "debug.json") ||
           (looks_like_dump(file) && td_text_has(file->head, ".debug\""));
}

static bool matches_dump(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "dump.json") ||
           (looks_like_dump(file) && !matches_debug(file));
}

static const char *name_companion(td_text path, int file, td_buffer *name) {
    if (!td_text_is(td_path_name(path, 0), "dump.json") || file > STACK_FILE) return NULL;
    const char *format = file == CONSTRUCT_FILE ? "construct" : "stack";
    td_buffer_add_string(name, format);
    td_buffer_add_string(name, ".json");
    return format;
}

static bool is_refused(const dump *file, int companion) {
    return td_report_has(&file->task->reports[companion], TD_WARN_REFUSED);
}

/* If stack.json or construct.json is damaged, the dump is loaded without it. */
static int read_companions(dump *file) {
    td_task *task = file->task;
    if (task->job->file_count <= STACK_FILE) return SQLITE_OK;
    const char *construct = task->job->files[CONSTRUCT_FILE].path;
    const char *stacks = task->job->files[STACK_FILE].path;
    int rc = SQLITE_OK;
    if (construct) {
        task->file = CONSTRUCT_FILE;
        rc = td_construct_read(&file->construct, construct, task->meter, task->err);
        rc = td_task_settle(task, CONSTRUCT_FILE, rc);
        if (is_refused(file, CONSTRUCT_FILE)) td_spill_map_free(&file->construct.links);
    }
    if (rc == SQLITE_OK && stacks) {
        task->file = STACK_FILE;
        rc = td_stacks_read(&file->stacks, stacks, task->meter, task->err);
        rc = td_task_settle(task, STACK_FILE, rc);
        if (is_refused(file, STACK_FILE)) td_stacks_free(&file->stacks);
    }
    task->file = TD_MAIN_FILE;
    return rc;
}

/* A huge entry is copied for the batch and again by the writer, so other copies go first. */
static int add_entry(dump *file, const td_entry *entry) {
    td_json_drop_values(&file->json);
    int rc = td_entry_add(&file->entries, entry);
    if (rc != SQLITE_OK || !td_task_has_huge_text(file->task)) return rc;
    td_stacks_drop_latest(&file->stacks);
    return td_task_ship(file->task);
}

static int read_entry(dump *file, const td_json_value *value) {
    const td_job *job = file->task->job;
    td_entry entry = {.rank = job->rank,
                      .step = job->step,
                      .seq = job->first_seq + file->seq++,
                      .key = value->key};
    bool is_kept;
    int rc = td_dump_filter_keeps(&file->filter, entry.key, &is_kept);
    if (rc != SQLITE_OK) return rc;
    if (!is_kept) {
        td_task_leave_out(file->task);
        return SQLITE_OK;
    }

    td_link link;
    td_stack stack = {0};
    rc = td_construct_find(&file->construct, entry.key, &link);
    if (rc == SQLITE_ROW || rc == SQLITE_DONE)
        rc = td_stacks_find(&file->stacks, entry.key, &stack);
    if (rc != SQLITE_OK) return rc;
    entry.parent = link.parent.size > 0 ? link.parent : TD_NO_TEXT;
    entry.micro_batch = link.micro_batch;
    entry.stack = stack.frames;
    entry.is_recompute = stack.frames.data ? stack.is_recompute : TD_NO_INT;
    file->entries.offset = file->json.record_offset;
    rc = td_entry_read(&file->entries, value, &entry);
    return rc == SQLITE_OK ? add_entry(file, &entry) : rc;
}

static int read_data(dump *file) {
    const td_json_value *entry = NULL;
    int rc = td_json_enter_object(&file->json, "\"data\"");
    while (rc == SQLITE_OK && (rc = td_json_next_member(&file->json, &entry)) == SQLITE_ROW)
        rc = read_entry(file, entry);
    if (rc != SQLITE_DONE) return rc;
    return file->seq > 0 ? td_dump_filter_finish(&file->filter) : SQLITE_OK;
}

static void read_detail(dump *file, const td_json_value *member) {
    enum { MOST_DETAIL_BYTES = 1 << 20 };
    if (td_text_is(member->key, "level"))
        file->filter.is_modules_only = td_text_is(member->text, "L0");
    if (file->details.size > MOST_DETAIL_BYTES)
        return; /* this is not a dump, and will be refused */
    td_json_write_key(&file->details, member->key);
    td_json_write_value(&file->details, member);
}

static int read_top_level(dump *file) {
    td_json *json = &file->json;
    const td_json_value *member = NULL;
    bool has_data = false;
    int rc = td_json_enter_object(json, "the file");
    while (rc == SQLITE_OK &&
           (rc = td_json_next_member_except(json, "data", &member)) == SQLITE_ROW) {
        if (member) read_detail(file, member);
        has_data |= !member;
        rc = member ? SQLITE_OK : read_data(file);
    }
    if (rc != SQLITE_DONE) return rc;
    if (!has_data)
        return td_fail(json->err, TD_DAMAGED,
                       "it has no member \"data\", so it is no msprobe dump");
    return td_json_finish(json);
}

static bool report_details(dump *file) {
    if (file->task->job->process_id != TD_NO_INT)
        td_json_write_int_member(&file->details, "pid", file->task->job->process_id);
    if (file->task->job->stage.data) {
        td_json_write_key(&file->details, td_text_of("stage"));
        td_json_write_string(&file->details, file->task->job->stage);
    }
    if (!td_json_end_object(&file->details).data) return !file->details.failed;
    if (!td_buffer_string(&file->details)) return false;
    file->task->reports[TD_MAIN_FILE].details = file->details.data;
    file->details = (td_buffer){0};
    return true;
}

static bool has_stacks(const td_job *job) {
    return job->file_count > STACK_FILE && job->files[STACK_FILE].path;
}

static int load(td_task *task) {
    dump file = {
        .task = task,
        .construct.links = td_spill_map_make(task->memory / 2, task->err),
        .stacks = td_stacks_make(task->memory / 2, task->err),
        .filter = {.task = task, .construct = &file.construct},
        .entries.task = task,
        .entries.tensor.may_be_graph_mode = !has_stacks(task->job),
    };
    int rc = td_json_open(&file.json, td_job_path(task->job), task->meter, task->err);
    if (rc == SQLITE_OK) rc = read_companions(&file);
    if (rc == SQLITE_OK) rc = read_top_level(&file);
    if (!report_details(&file)) rc = SQLITE_NOMEM;

    td_buffer_free(&file.details);
    td_entry_reader_free(&file.entries);
    td_dump_filter_free(&file.filter);
    td_stacks_free(&file.stacks);
    td_spill_map_free(&file.construct.links);
    td_json_close(&file.json);
    return rc;
}

static int finish_search(td_jobs *jobs) {
    td_verl_join_roles(jobs);
    return td_dump_rank_processes(jobs);
}

static const char *const tensor_folders[] = {"dump_tensor_data", NULL};

/* The last three members serve every format that lies in a dump's folders. */
const td_format td_dump_format = {
    .name = "dump",
    .family = "dump",
    .matches = matches_dump,
    .locate = td_dump_locate,
    .load = load,
    .name_companion = name_companion,
    .skipped_folders = tensor_folders,
    .is_place_name = td_dump_is_place_name,
    .finish_search = finish_search,
};

const td_format td_debug_format = {
    .name = "debug",
    .family = "dump",
    .matches = matches_debug,
    .locate = td_dump_locate,
    .load = load,
};
