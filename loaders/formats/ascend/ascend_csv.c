#include "loaders/formats/ascend/ascend_csv.h"

#include "loaders/base/number.h"
#include "loaders/formats/ascend/resaved.h"
#include "loaders/formats/cells.h"
#include "loaders/read/json/json_write.h"

#include <stdlib.h>

enum { MOST_COLUMNS = 16, SPELLINGS = 3, MICROSECONDS = 3 };

typedef enum unit { TEXT, LIST, ID, DEVICE, TIME, OLD_TIME, KB, MB } unit;

/* One line of a file: its event, and the further values that are needed to complete the event. */
typedef struct line {
    td_event event;
    int64_t end, device_end, thread;
} line;

typedef struct column {
    size_t
        offset; /* in a line; of several columns for one field, the first that has a value wins */
    unit unit;
    const char *names[SPELLINGS];
} column;

#define AT(field) offsetof(line, field)
#define DEVICE_COLUMN                                                                              \
    {                                                                                              \
        AT(event.device), DEVICE, {                                                                \
            "Device_id", "Device Type", "Device"                                                   \
        }                                                                                          \
    }

typedef struct csv_file csv_file;

typedef struct layout {
    const char *marks[2]; /* columns that tell this file from the others */
    int64_t kind;
    int (*finish)(csv_file *, line *);
    bool keeps_rest; /* the other columns become args */
    column columns[MOST_COLUMNS];
} layout;

struct csv_file {
    td_profile *profile;
    td_table table;
    const layout *layout;
    int indexes[MOST_COLUMNS];
    bool *is_read;       /* for each column of the table: the layout has it */
    bool has_allocated;  /* a column, which tells memory_record from npu_module_mem */
    int64_t rounding_ns; /* the least of its starts so far, or TD_NO_INT */
    td_buffer args, name;
};

static int find_lane(csv_file *file, const char *process, const char *thread, int64_t number,
                     td_event *event) {
    td_buffer *name = &file->name;
    name->size = 0;
    td_buffer_add_string(name, thread);
    if (number != TD_NO_INT) {
        td_buffer_add_char(name, ' ');
        td_buffer_add_int(name, number);
    }
    if (name->failed) return SQLITE_NOMEM;
    return td_profile_lane(file->profile, td_text_of(process), td_buffer_text(name), &event->lane);
}

static int finish_kernel(csv_file *file, line *row) {
    td_event *event = &row->event;
    event->from = TD_FROM_TABLE;
    /* At Level0 there are no types, and only the name tells a collective. */
    if (td_text_is(event->core, "HCCL") || td_text_is(event->core, "COMMUNICATION") ||
        (!event->core.data && td_text_starts_with(event->name, "hcom_")))
        event->kind = TD_COMM;
    if (event->kind == TD_COMM) return find_lane(file, "HCCL", "Communication", TD_NO_INT, event);
    return find_lane(file, "Ascend Hardware", "Stream", event->stream, event);
}

static int finish_task(csv_file *file, line *row) {
    if (!row->event.name.data) row->event.name = row->event.core;
    return find_lane(file, "Ascend Hardware", "Stream", row->event.stream, &row->event);
}

static int finish_mark(csv_file *file, line *row) {
    td_event *event = &row->event;
    if (!event->domain.data) event->domain = td_text_of("default");
    if (event->device_start != TD_NO_INT && row->device_end >= event->device_start)
        event->device_dur = row->device_end - event->device_start;
    return find_lane(file, "Python", "Thread", row->thread, event);
}

static int finish_iteration(csv_file *file, line *row) {
    td_event *event = &row->event;
    if (row->end != TD_NO_INT && event->dur != TD_NO_INT) event->start = row->end - event->dur;
    int rc = find_lane(file, "Step Trace", "Iterations", TD_NO_INT, event);
    file->name.size = 0;
    td_buffer_add_string(&file->name, "Iteration ");
    td_buffer_add_int(&file->name, event->step);
    event->name = td_buffer_text(&file->name);
    return rc == SQLITE_OK ? td_buffer_status(&file->name) : rc;
}

static int finish_memory(csv_file *file, line *row) {
    row->event.series = td_text_of(file->has_allocated ? "allocator" : "module");
    return SQLITE_OK;
}

#define KERNEL_COLUMNS                                                                             \
    {                                                                                              \
        {AT(event.name), TEXT, {"Name", "Op Name"}},                                               \
            {AT(event.op_type), TEXT, {"Type", "OP Type"}},                                        \
            {AT(event.core), TEXT, {"Accelerator Core", "Task Type"}},                             \
            {AT(event.start), TIME, {"Start Time(us)", "Task Start Time(us)"}},                    \
            {AT(event.start), OLD_TIME, {"Task Start Time"}},                                      \
            {AT(event.dur), TIME, {"Duration(us)", "Task Duration(us)"}},                          \
            {AT(event.step), ID, {"Step Id"}}, {AT(event.stream), ID, {"Stream ID"}},              \
            {AT(event.task_id), ID, {"Task ID"}}, {AT(event.shapes), LIST, {"Input Shapes"}},      \
            {AT(event.dtypes), LIST, {"Input Data Types"}}, DEVICE_COLUMN,                         \
    }

static const layout layouts[] = {
    /* kernel_details */
    {{"Start Time(us)", "Duration(us)"}, TD_KERNEL, finish_kernel, true, KERNEL_COLUMNS},
    /* op_summary */
    {{"Op Name", "Task Duration(us)"}, TD_KERNEL, finish_kernel, true, KERNEL_COLUMNS},
    /* task_time */
    {{"kernel_name", "task_time(us)"},
     TD_UNCLASSIFIED,
     finish_task,
     false,
     {{AT(event.name), TEXT, {"kernel_name"}},
      {AT(event.core), TEXT, {"kernel_type"}},
      {AT(event.stream), ID, {"stream_id"}},
      {AT(event.task_id), ID, {"task_id"}},
      {AT(event.start), TIME, {"task_start(us)"}},
      {AT(event.dur), TIME, {"task_time(us)"}},
      DEVICE_COLUMN}},
    /* msprof_tx */
    {{"event_type", "Start_time(us)"},
     TD_MARK,
     finish_mark,
     true,
     {{AT(event.name), TEXT, {"message"}},
      {AT(event.domain), TEXT, {"domain"}},
      {AT(thread), ID, {"tid"}},
      {AT(event.start), TIME, {"Start_time(us)"}},
      {AT(end), TIME, {"End_time(us)"}},
      {AT(event.device_start), TIME, {"Device Start_time(us)"}},
      {AT(device_end), TIME, {"Device End_time(us)"}}}},
    /* step_trace */
    {{"Iteration ID", "Iteration End(us)"},
     TD_STEP,
     finish_iteration,
     true,
     {{AT(event.step), ID, {"Iteration ID"}},
      {AT(end), TIME, {"Iteration End(us)"}},
      {AT(event.dur), TIME, {"Iteration Time(us)"}}}},
    /* l2_cache */
    {{"Hit Rate", "Victim Rate"},
     TD_TASK_NOTE,
     NULL,
     true,
     {{AT(event.name), TEXT, {"Op Name"}},
      {AT(event.stream), ID, {"Stream Id"}},
      {AT(event.task_id), ID, {"Task Id"}},
      DEVICE_COLUMN}},
    /* memory_record and npu_module_mem */
    {{"Component", "Timestamp(us)"},
     TD_MEMORY,
     finish_memory,
     false,
     {{AT(event.name), TEXT, {"Component"}},
      {AT(event.start), TIME, {"Timestamp(us)"}},
      {AT(event.allocated), MB, {"Total Allocated(MB)"}},
      {AT(event.allocated), KB, {"Total Allocated(KB)"}},
      {AT(event.reserved), MB, {"Total Reserved(MB)"}},
      {AT(event.reserved), KB, {"Total Reserved(KB)"}},
      DEVICE_COLUMN}},
    /* operator_memory and static_op_mem */
    {{"Size(KB)", "Size(KB)"},
     TD_ALLOCATION,
     NULL,
     false,
     {{AT(event.name), TEXT, {"Name", "Op Name"}},
      {AT(event.bytes), KB, {"Size(KB)"}},
      {AT(event.start), TIME, {"Allocation Time(us)"}},
      {AT(event.dur), TIME, {"Duration(us)"}},
      DEVICE_COLUMN}},
};

bool td_ascend_is_csv_header(td_text head) {
    for (const layout *known = layouts; known < layouts + TD_COUNT(layouts); known++)
        if (td_header_has(head, known->marks[0]) && td_header_has(head, known->marks[1]))
            return true;
    return false;
}

static bool parse_size(td_text cell, double unit_bytes, int64_t *bytes) {
    double size;
    if (!td_parse_double(cell, &size) || !(fabs(size * unit_bytes) < (double)TD_INT_LIMIT))
        return false;
    *bytes = llround(size * unit_bytes);
    return true;
}

static bool parse_number(td_text cell, unit kind, int64_t *value) {
    switch (kind) {
    case DEVICE: /* "3", "NPU:3" or "host" */
        td_parse_digits(td_text_take_last(&cell, ':'), value);
        return true;
    case ID:
        if (!td_parse_int(cell, value)) return false;
        *value = td_known_id(*value);
        return true;
    case KB:
        return parse_size(cell, 1024, value);
    case MB:
        return parse_size(cell, 1024 * 1024, value);
    default:
        /* Without a unit, a Unix time too large for microseconds is in nanoseconds. */
        return td_parse_scaled(cell, MICROSECONDS, value) ||
               (kind == OLD_TIME && td_parse_scaled(cell, 0, value));
    }
}

static int read_cell(csv_file *file, const column *spec, int index, line *row) {
    td_text cell = td_table_cell(&file->table, index);
    void *field = (char *)row + spec->offset;
    if (cell.size == 0 || td_text_is(cell, "N/A")) return SQLITE_OK;
    if (spec->unit == LIST && td_text_cut_prefix(&cell, "\"")) td_text_cut_suffix(&cell, "\"");
    if (spec->unit == TEXT || spec->unit == LIST) {
        *(td_text *)field = cell;
        return SQLITE_OK;
    }
    if (*(int64_t *)field != TD_NO_INT || parse_number(cell, spec->unit, field)) return SQLITE_OK;
    if (td_table_mend_number(&file->table, index) && parse_number(cell, spec->unit, field))
        return SQLITE_OK;
    return td_cell_is_blank(cell) ? SQLITE_OK : td_table_reject(&file->table, index, "a number");
}

/* Some writers leave out one of the hardware metrics of a row, and do not say which. */
static int keep_unaligned(csv_file *file) {
    const td_table *table = &file->table;
    td_json_write_key(&file->args, td_text_of("unaligned cells"));
    for (int index = table->least_width; index < (int)table->csv.count; index++) {
        td_buffer_add_char(&file->args, index == table->least_width ? '[' : ',');
        td_json_write_string(&file->args, td_table_cell(table, index));
    }
    td_buffer_add_string(&file->args, (int)table->csv.count > table->least_width ? "]" : "[]");
    return td_task_warn(
        file->profile->task, TD_WARN_SHORT_ROW, table->csv.offset,
        "line %lld has too few cells, so its last ones are kept without their names",
        (long long)table->csv.line);
}

static int keep_rest(csv_file *file, td_event *event) {
    const td_table *table = &file->table;
    bool is_short = (int)table->csv.count < table->width;
    file->args.size = 0;
    for (int index = 0; index < (is_short ? table->least_width : table->width); index++)
        if (!file->is_read[index]) td_cell_copy(table, index, &file->args);
    int rc = is_short ? keep_unaligned(file) : SQLITE_OK;
    event->args = td_json_end_object(&file->args);
    return rc == SQLITE_OK ? td_buffer_status(&file->args) : rc;
}

/* The cell for a field of the line; empty if the file has none. */
static td_text cell_for(const csv_file *file, size_t offset) {
    for (int i = 0; i < MOST_COLUMNS; i++)
        if (file->layout->columns[i].offset == offset && file->indexes[i] != TD_NO_COLUMN)
            return td_table_cell(&file->table, file->indexes[i]);
    return td_text_of("");
}

/* Whatever its label, a row of a kernel table without a start, a type and a stream is no task. */
static bool is_totals_row(const csv_file *file) {
    if (td_is_totals_label(td_table_cell(&file->table, 0))) return true;
    if (file->layout->kind != TD_KERNEL) return false;
    return td_is_totals_label(cell_for(file, AT(event.name))) ||
           (cell_for(file, AT(event.start)).size == 0 && cell_for(file, AT(event.core)).size == 0 &&
            cell_for(file, AT(event.op_type)).size == 0 &&
            cell_for(file, AT(event.stream)).size == 0);
}

static void note_rounding(csv_file *file, int64_t start) {
    if (file->rounding_ns == 0 || start == TD_NO_INT) return;
    int64_t rounding = td_rounding_of(cell_for(file, AT(event.start)), start);
    if (file->rounding_ns == TD_NO_INT || rounding < file->rounding_ns)
        file->rounding_ns = rounding;
}

static int report_rounding(csv_file *file) {
    enum { A_MICROSECOND = 1000 };
    td_profile *profile = file->profile;
    if (file->layout->kind == TD_KERNEL && file->rounding_ns > profile->table_rounding_ns)
        profile->table_rounding_ns = file->rounding_ns;
    if (file->rounding_ns <= A_MICROSECOND) return SQLITE_OK;
    return td_task_warn(
        profile->task, TD_WARN_ROUNDED, TD_NO_OFFSET,
        "its times are rounded to %lld us, as a spreadsheet saves them, so only its "
        "durations are exact; load the file that the profiler wrote",
        (long long)(file->rounding_ns / A_MICROSECOND));
}

static int read_line(void *context) {
    csv_file *file = context;
    const layout *known = file->layout;
    if (is_totals_row(file))
        return td_task_warn(file->profile->task, TD_WARN_SKIPPED, file->table.csv.offset,
                            "line %lld holds totals, and is left out",
                            (long long)file->table.csv.line);
    line row = {td_event_make(known->kind), TD_NO_INT, TD_NO_INT, TD_NO_INT};
    td_event *event = &row.event;
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < MOST_COLUMNS; i++)
        rc = read_cell(file, &known->columns[i], file->indexes[i], &row);
    note_rounding(file, event->start);
    if (rc == SQLITE_OK && known->keeps_rest) rc = keep_rest(file, event);
    if (event->start != TD_NO_INT && row.end >= event->start) event->dur = row.end - event->start;
    if (event->dur < 0) event->dur = TD_NO_INT;
    if (rc == SQLITE_OK && known->finish) rc = known->finish(file, &row);
    if (event->start == TD_NO_INT) event->dur = TD_NO_INT;
    return rc == SQLITE_OK ? td_profile_add(file->profile, event) : rc;
}

static int find_layout(csv_file *file) {
    td_table *table = &file->table;
    const layout *known = layouts;
    while (td_table_find(table, known->marks[0]) == TD_NO_COLUMN ||
           td_table_find(table, known->marks[1]) == TD_NO_COLUMN)
        if (++known == layouts + TD_COUNT(layouts))
            return td_csv_reject(
                &file->table.csv, "%s",
                "these are not the columns of any profiler file that trenddb knows");
    file->layout = known;
    return SQLITE_OK;
}

static int find_columns(csv_file *file) {
    td_table *table = &file->table;
    const layout *known = file->layout;
    file->is_read = calloc((size_t)table->width, sizeof *file->is_read);
    if (!file->is_read) return SQLITE_NOMEM;
    for (int i = 0; i < MOST_COLUMNS; i++) {
        const char *const *names = known->columns[i].names;
        file->indexes[i] = TD_NO_COLUMN;
        for (int n = 0; n < SPELLINGS && names[n] && file->indexes[i] == TD_NO_COLUMN; n++)
            file->indexes[i] = td_table_find(table, names[n]);
        if (file->indexes[i] == TD_NO_COLUMN) continue;
        file->is_read[file->indexes[i]] = true;
        file->has_allocated |= known->columns[i].offset == AT(event.allocated);
        if (known->kind == TD_KERNEL && file->indexes[i] >= table->least_width)
            table->least_width = file->indexes[i] + 1;
    }
    return SQLITE_OK;
}

int td_ascend_read_csv(td_profile *profile, const char *path) {
    td_task *task = profile->task;
    csv_file file = {.profile = profile, .rounding_ns = TD_NO_INT};
    int rc = td_table_open(&file.table, path, td_ascend_is_csv_header, task->meter, task->err);
    if (rc == SQLITE_OK) rc = find_layout(&file);
    if (rc == SQLITE_OK) rc = find_columns(&file);
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_line, &file);
    if (file.layout && (rc == SQLITE_OK || rc == TD_CUT)) {
        if (rc == TD_CUT) rc = td_task_note(task, task->file, TD_WARN_CUT);
        if (rc == SQLITE_OK) rc = report_rounding(&file);
    }
    free(file.is_read);
    td_buffer_free(&file.args);
    td_buffer_free(&file.name);
    td_table_close(&file.table);
    return rc;
}
