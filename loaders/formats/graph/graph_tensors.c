#include "loaders/formats/graph/graph_tensors.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"
#include "loaders/formats/graph/graph_rows.h"
#include "loaders/read/csv/csv.h"
#include "loaders/read/json/json_write.h"
#include "loaders/read/lenient/header.h"
#include "loaders/read/tensor/tensor.h"

#include <stdlib.h>

static const char mapping_name[] = "mapping.csv";

typedef struct tensor_file {
    const char *stored_name;
    td_graph_slot slot;
    td_text op_type, format, dtype;
    int64_t task_id, stream_id, timestamp;
} tensor_file;

typedef struct step_folder {
    td_task *task;
    td_folder listing;
    td_map real_names; /* td_text, by stored name */
    tensor_file *files;
    size_t count, capacity;
    td_graph_rows rows;
    td_buffer path, shape, extra;
} step_folder;

static bool is_role(td_text part) {
    return td_text_is(part, "input") || td_text_is(part, "output");
}

/* An operator's name may have dots, so the parts are taken from the end. Early ones lack a dtype.
 */
static bool parse_name(td_text name, tensor_file *file) {
    if (!td_text_cut_suffix(&name, ".npy")) return false;
    td_text last = td_text_take_last(&name, '.');
    td_text slot = td_text_take_last(&name, '.');
    bool has_dtype = !td_text_is_digits(slot);
    file->dtype = has_dtype ? last : TD_NO_TEXT;
    file->format = has_dtype ? slot : last;
    if (has_dtype) slot = td_text_take_last(&name, '.');
    td_text role = td_text_take_last(&name, '.');
    td_text timestamp = td_text_take_last(&name, '.');
    td_text stream = td_text_take_last(&name, '.');
    file->slot.task_id = td_text_take_last(&name, '.');
    file->slot.is_input = td_text_is(role, "input");
    file->op_type = td_text_take_first(&name, '.');
    file->slot.op = name;
    return name.size > 0 && is_role(role) && td_parse_digits(slot, &file->slot.number) &&
           td_parse_scaled(timestamp, 0, &file->timestamp) &&
           td_parse_digits(stream, &file->stream_id) &&
           td_parse_digits(file->slot.task_id, &file->task_id);
}

/* A replaced name is a number. */
static bool is_replaced_name(td_text name) {
    return td_text_cut_suffix(&name, ".npy") && td_text_is_digits(name);
}

static bool is_tensor(const td_folder *listing, td_text name) {
    tensor_file file;
    return is_replaced_name(name) ? td_folder_has(listing, mapping_name) : parse_name(name, &file);
}

bool td_graph_tensors_include(const td_folder *listing, td_text name) {
    bool is_wanted = is_tensor(listing, name);
    for (size_t i = 0; td_text_is(name, mapping_name) && !is_wanted && i < listing->count; i++)
        is_wanted = is_tensor(listing, td_text_of(listing->names[i]));
    return is_wanted && !td_folder_has(listing, "statistic.csv") &&
           !td_folder_has(listing, "statistic.csv.gz") &&
           !td_folder_has(listing, "statistic.csv.zst");
}

static const char *path_of(step_folder *self, const char *name) {
    self->path.size = 0;
    td_buffer_add_string(&self->path, td_job_path(self->task->job));
    td_buffer_add_char(&self->path, '/');
    td_buffer_add_string(&self->path, name);
    return td_buffer_string(&self->path);
}

static int add_real_name(step_folder *self, td_csv *csv) {
    if (csv->count != 2) return td_csv_reject(csv, "%zu cells, but two are expected", csv->count);
    td_text *real = td_map_put(&self->real_names, td_text_trim(csv->cells[0]), sizeof *real);
    if (!real) return SQLITE_NOMEM;
    *real = td_text_trim(csv->cells[1]);
    return td_arena_keep(&self->listing.arena, real) ? SQLITE_OK : SQLITE_NOMEM;
}

static int read_mapping(step_folder *self) {
    td_task *task = self->task;
    const char *path = path_of(self, mapping_name);
    if (!path) return SQLITE_NOMEM;
    td_csv csv;
    int rc = td_csv_open(&csv, path, task->meter, task->err);
    if (rc == SQLITE_OK) csv.separator = td_header_separator(td_input_window(&csv.input));
    while (rc == SQLITE_OK && (rc = td_csv_next(&csv)) == SQLITE_ROW)
        rc = add_real_name(self, &csv);
    td_csv_close(&csv);
    if (rc == SQLITE_DONE || rc == SQLITE_NOMEM) return td_done(rc);
    td_error_set(task->err, TD_NO_OFFSET, "%s: %s", mapping_name, task->err->message);
    return rc == TD_CUT ? TD_DAMAGED : rc;
}

static int add_file(step_folder *self, const char *stored_name) {
    tensor_file file = {.stored_name = stored_name};
    td_text name = td_text_of(stored_name);
    const td_text *real = td_map_find(&self->real_names, name);
    if (!real && !is_tensor(&self->listing, name)) return SQLITE_OK;
    if (real) name = *real;
    if (td_text_utf8_prefix(name) < name.size || !parse_name(name, &file))
        return td_task_warn(self->task, TD_WARN_BAD_TENSOR, TD_NO_OFFSET,
                            "%s is left out: its operator cannot be told", stored_name);
    if (!TD_RESERVE(self->files, self->capacity, self->count + 1)) return SQLITE_NOMEM;
    self->files[self->count++] = file;
    return SQLITE_OK;
}

static int compare_texts(td_text a, td_text b) {
    int order = td_compare_ints((int64_t)a.size, (int64_t)b.size);
    return order ? order : memcmp(a.data, b.data, a.size);
}

static int by_execution(const void *a, const void *b) {
    const tensor_file *left = a;
    const tensor_file *right = b;
    int order = td_compare_ints(left->timestamp, right->timestamp);
    if (order == 0) order = td_compare_ints(left->stream_id, right->stream_id);
    if (order == 0) order = td_compare_ints(left->task_id, right->task_id);
    if (order == 0) order = compare_texts(left->slot.op, right->slot.op);
    if (order == 0) order = td_compare_ints(right->slot.is_input, left->slot.is_input);
    if (order == 0) order = td_compare_ints(left->slot.number, right->slot.number);
    return order ? order : strcmp(left->stored_name, right->stored_name);
}

/* A file that cannot be read keeps its row, so that a comparison can name it. */
static int read_form(step_folder *self, const tensor_file *file, td_form *form) {
    td_task *task = self->task;
    const char *path = path_of(self, file->stored_name);
    if (!path) return SQLITE_NOMEM;
    td_tensor tensor;
    int rc = td_tensor_open(&tensor, path, task->err);
    td_tensor_close(&tensor);
    task->meter->bytes_read += tensor.file.size;
    form->dtype = file->dtype;
    if (rc == TD_DAMAGED || rc == TD_UNREADABLE)
        return td_task_warn(task, TD_WARN_BAD_TENSOR, TD_NO_OFFSET, "%s", task->err->message);
    if (rc != SQLITE_OK) return rc;

    if (!form->dtype.data) form->dtype = td_text_of(tensor.element->name);
    self->shape.size = 0;
    td_tensor_write_axes(&tensor, tensor.shape, &self->shape);
    form->shape = td_buffer_text(&self->shape);
    return td_buffer_status(&self->shape);
}

/* Under the names that statistic.csv gives its columns. */
static td_text write_extra(td_buffer *extra, const tensor_file *file) {
    extra->size = 0;
    td_json_write_key(extra, td_text_of("Op Type"));
    td_json_write_string(extra, file->op_type);
    td_json_write_int_member(extra, "Task ID", file->task_id);
    td_json_write_int_member(extra, "Stream ID", file->stream_id);
    td_json_write_int_member(extra, "Timestamp", file->timestamp);
    td_json_write_key(extra, td_text_of("Format"));
    td_json_write_string(extra, file->format);
    return td_json_end_object(extra);
}

static int add_row(step_folder *self, const tensor_file *file) {
    if (self->task->meter->cancelled) return td_fail(self->task->err, SQLITE_INTERRUPT, "stopped");
    td_row row = td_graph_row_make(&self->rows);
    row.item.data_name = td_text_of(file->stored_name);
    row.extra = write_extra(&self->extra, file);
    int rc = self->extra.failed ? SQLITE_NOMEM : read_form(self, file, &row.form);
    return rc == SQLITE_OK ? td_graph_rows_add(&self->rows, &file->slot, &row) : rc;
}

int td_graph_tensors_load(td_task *task) {
    step_folder self = {.task = task, .rows.task = task};
    int rc = td_folder_list(&self.listing, td_text_of(td_job_path(task->job)), task->err);
    if (rc == SQLITE_OK && td_folder_has(&self.listing, mapping_name)) rc = read_mapping(&self);
    for (size_t i = 0; rc == SQLITE_OK && i < self.listing.count; i++)
        rc = add_file(&self, self.listing.names[i]);
    if (self.count > 0) qsort(self.files, self.count, sizeof *self.files, by_execution);
    for (size_t i = 0; rc == SQLITE_OK && i < self.count; i++)
        rc = add_row(&self, &self.files[i]);

    td_buffer_free(&self.path);
    td_buffer_free(&self.shape);
    td_buffer_free(&self.extra);
    td_graph_rows_free(&self.rows);
    free(self.files);
    td_map_free(&self.real_names);
    td_folder_free(&self.listing);
    return rc;
}
