/* msprobe's SingleSave: data/<name>/step<N>/rank<R>[/micro_step<K>]/<name>.json, which describes a
 * tensor, or a list or dict of them. It is loaded as the entry <name>.<K>.debug of a debug.json. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/format.h"
#include "loaders/names/tags.h"
#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"

typedef struct place {
    td_text root, name;
    int64_t step, rank, micro_step;
} place;

typedef struct saved {
    td_task *task;
    place place;
    td_row shared;
    td_buffer key, item, target, shape;
    td_renamer renamer;
    bool has_data;
} saved;

static bool parse_path(td_text path, place *found) {
    *found = (place){.name = td_text_take_last(&path, '/')};
    if (!td_text_cut_suffix(&found->name, ".json")) return false;
    if (td_numbered_name(td_path_name(path, 0), "micro_step", &found->micro_step))
        path = td_path_folder(path);
    if (!td_numbered_name(td_text_take_last(&path, '/'), "rank", &found->rank) ||
        !td_numbered_name(td_text_take_last(&path, '/'), "step", &found->step) ||
        !td_text_equal(td_text_take_last(&path, '/'), found->name))
        return false;
    found->root = path;
    /* A run may be called "dump" or "debug" too, like the file in it. */
    static const char *const dump_files[] = {"dump", "debug", "stack", "construct", NULL};
    bool has_micro_step = td_text_has(td_text_between(path.data, found->name.data), "/micro_step");
    return path.data && td_text_utf8_prefix(found->name) == found->name.size &&
           (has_micro_step || !td_text_is_among(found->name, dump_files));
}

static bool matches(const td_candidate *file) {
    place found;
    return parse_path(file->path, &found);
}

static int locate(td_text path, const td_options *options, td_job *job) {
    (void)options;
    place found;
    if (!parse_path(path, &found)) return SQLITE_OK;
    job->rank = found.rank;
    job->step = job->first_step = found.step;
    job->origin = found.root;
    job->shares_steps = true;
    return SQLITE_OK;
}

/* A dict of tensors may have a key "shape" too, but its value is no array. */
static bool is_tensor(const td_json_value *value) {
    return td_json_is(td_json_member(value, "shape"), TD_JSON_ARRAY);
}

static int read_statistics(td_json *json, const td_json_value *tensor, td_values *values) {
    TD_JSON_EACH (member, tensor) {
        td_statistic statistic = td_statistic_find(member->key);
        double number;
        if (statistic == TD_NO_STATISTIC || member->type == TD_JSON_NULL) continue;
        if (!td_parse_statistic(member->text, &number))
            return td_json_reject(json, "\"%.*s\" is not a number", TD_QUOTE(member->key));
        td_values_set(values, statistic, number);
    }
    return SQLITE_OK;
}

/* `index` is TD_NO_INT for a tensor that was saved by itself. */
static td_text name_tensor(td_buffer *name, td_text stem, td_text key, int64_t index) {
    name->size = 0;
    td_buffer_add(name, stem);
    if (index == TD_NO_INT) return td_buffer_text(name);
    td_buffer_add_char(name, '.');
    if (key.data)
        td_buffer_add(name, key);
    else
        td_buffer_add_int(name, index);
    return td_buffer_text(name);
}

static int add_tensor(saved *file, td_json *json, const td_json_value *tensor, int64_t index) {
    if (!is_tensor(tensor)) return td_json_reject(json, "%s", "a tensor has no \"shape\"");
    td_row row = file->shared;
    row.item.name = name_tensor(&file->item, td_buffer_text(&file->key), tensor->key, index);
    row.item.position = index == TD_NO_INT ? 0 : index;
    row.target.name = name_tensor(&file->target, file->shared.target.name, tensor->key, index);
    file->shape.size = 0;
    td_json_write_value(&file->shape, td_json_member(tensor, "shape"));
    row.form.shape = td_buffer_text(&file->shape);
    if (file->item.failed || file->target.failed || file->shape.failed) return SQLITE_NOMEM;

    int rc = read_statistics(json, tensor, &row.values);
    td_row_judge(&row);
    return rc == SQLITE_OK ? td_task_add_row(file->task, &row) : rc;
}

static int read_member(void *context, td_json *json, const td_json_value *member) {
    saved *file = context;
    if (!td_text_is(member->key, "data") || file->has_data) return SQLITE_OK;
    file->has_data = true;
    bool is_container = member->type == TD_JSON_ARRAY || member->type == TD_JSON_OBJECT;
    if (!is_container || is_tensor(member)) return add_tensor(file, json, member, TD_NO_INT);
    int64_t index = 0;
    TD_JSON_EACH (element, member) {
        int rc = add_tensor(file, json, element, index++);
        if (rc != SQLITE_OK) return rc;
    }
    return SQLITE_OK;
}

static int read_entry(saved *file) {
    td_task *task = file->task;
    td_row *shared = &file->shared;
    *shared = td_row_make(task->job->rank, task->job->step,
                          (td_metric){td_text_of("debug"), TD_KIND_DEBUG});
    shared->seq = 0;
    shared->item.role = td_text_of("debug");
    shared->target = (td_target){file->place.name, .micro_step = file->place.micro_step};
    int rc = td_mapping_apply(&task->options->mapping, &file->renamer, &shared->target.name);
    shared->item.layer = td_layer_of(shared->target.name);
    if (rc == SQLITE_OK)
        rc =
            td_json_read_members(td_job_path(task->job), task->meter, read_member, file, task->err);
    if (rc != SQLITE_OK) return rc;
    if (!file->has_data) return td_fail(task->err, TD_DAMAGED, "it has no member \"data\"");
    td_entry entry = {shared->rank,
                      shared->step,
                      shared->seq,
                      shared->metric,
                      .key = td_buffer_text(&file->key),
                      .micro_batch = TD_NO_INT,
                      .is_recompute = TD_NO_INT,
                      .is_nan = TD_NO_INT};
    return td_task_add_entry(task, &entry);
}

static int load(td_task *task) {
    saved file = {.task = task};
    if (!parse_path(td_path_unpacked(td_text_of(td_job_path(task->job))), &file.place))
        return td_fail(task->err, TD_DAMAGED,
                       "its path is not <name>/step<N>/rank<R>/[micro_step<K>/]<name>.json");
    name_tensor(&file.key, file.place.name, TD_NO_TEXT, file.place.micro_step);
    td_buffer_add_string(&file.key, ".debug");
    int rc = td_buffer_status(&file.key);
    if (rc == SQLITE_OK && td_options_select(task->options, td_buffer_text(&file.key)))
        rc = read_entry(&file);
    else
        td_task_leave_out(task);

    td_buffer_free(&file.key);
    td_buffer_free(&file.item);
    td_buffer_free(&file.target);
    td_buffer_free(&file.shape);
    td_renamer_free(&file.renamer);
    return rc;
}

const td_format td_single_save_format = {
    .name = "single-save", .family = "dump", .matches = matches, .locate = locate, .load = load};
