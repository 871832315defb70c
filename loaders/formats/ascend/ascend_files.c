#include "loaders/formats/ascend/ascend_files.h"

#include "loaders/base/path.h"
#include "loaders/formats/ascend/ascend_comm.h"
#include "loaders/formats/ascend/ascend_csv.h"
#include "loaders/formats/ascend/ascend_db.h"
#include "loaders/formats/ascend_raw/outputs.h"
#include "loaders/formats/ascend_raw/survey.h"
#include "loaders/formats/trace/trace.h"

#include <stdlib.h>

enum {
    TASKS = 1 << 0,
    COLLECTIVES = 1 << 1,
    MARKS = 1 << 2,
    STEPS = 1 << 3,
    KERNEL_TABLE = 1 << 4,
    L2_CACHE = 1 << 5,
    COMM_TIMES = 1 << 6,
    COMM_MATRIX = 1 << 7,
    MEMORY = 1 << 8,
    MODULE_MEMORY = 1 << 9,
    OP_MEMORY = 1 << 10,
    STATIC_MEMORY = 1 << 11,
    TIMELINE = TASKS | COLLECTIVES | MARKS | STEPS,
    RAW = TIMELINE | KERNEL_TABLE | COMM_TIMES | COMM_MATRIX,
    EVERYTHING = (1 << 12) - 1,
    OF_MSPROF = EVERYTHING & ~(MEMORY | OP_MEMORY | STATIC_MEMORY),
};

enum { TIME_DIGITS = sizeof "YYYYMMDDhhmmss" - 1 };

/* MindSpore's database is only msprof's under another name. The framework's operators and steps are
 * in trace_view.json, which as a rule has all that the device did too. */
static int read_unless_timeline_has_tasks(td_profile *profile, const char *path) {
    bool has_records = td_spool_size(&profile->spool) > 0;
    for (const td_process *process = td_map_first(&profile->lanes.processes);
         has_records && process; process = td_map_next(process))
        if (td_text_is(process->name, "Ascend Hardware")) return SQLITE_OK;
    return td_ascend_read_database(profile, path);
}

/* A kind is loaded unless one above it covers any of the same facts. They are read in this order,
 * so the timeline stands above the files that complete it. */
static const td_ascend_kind kinds[] = {
    {"ascend_pytorch_profiler", "db", true, EVERYTHING, td_ascend_read_database},
    {"trace_view", "json", false, TIMELINE, td_trace_read},
    {"ascend_mindspore_profiler", "db", true, OF_MSPROF, read_unless_timeline_has_tasks},
    {"msprof", "db", true, EVERYTHING, td_ascend_read_database},
    {"msprof", "json", true, TIMELINE, td_trace_read},
    {"task_time", "json", true, TASKS, td_trace_read},
    {"hccl", "json", true, COLLECTIVES, td_trace_read},
    {"msprof_tx", "json", true, MARKS, td_trace_read},
    {"step_trace", "json", true, STEPS, td_trace_read},
    {"task_time", "csv", true, TASKS, td_ascend_read_csv},
    {"msprof_tx", "csv", true, MARKS, td_ascend_read_csv},
    {"step_trace", "csv", true, STEPS, td_ascend_read_csv},
    {"kernel_details", "csv", false, KERNEL_TABLE, td_ascend_read_csv},
    {"op_summary", "csv", true, KERNEL_TABLE, td_ascend_read_csv},
    {"l2_cache", "csv", true, L2_CACHE, td_ascend_read_csv},
    {"communication", "json", false, COMM_TIMES, td_ascend_read_communication},
    {"communication_matrix", "json", false, COMM_MATRIX, td_ascend_read_matrix},
    {"memory_record", "csv", true, MEMORY, td_ascend_read_csv},
    {"npu_module_mem", "csv", true, MODULE_MEMORY, td_ascend_read_csv},
    {"operator_memory", "csv", true, OP_MEMORY, td_ascend_read_csv},
    {"static_op_mem", "csv", true, STATIC_MEMORY, td_ascend_read_csv},
    {"profiler_metadata", "json", false, 0, td_ascend_read_metadata},
    {"profiler_info", "json", true, 0, NULL},
};

/* <stem>[_slice_<k>][_<number>...][_<time>].<extension> */
typedef struct file_name {
    td_text before_time, time, stem, extension;
    bool has_numbers, is_slice;
} file_name;

static file_name parse_name(td_text path) {
    file_name name = {0};
    path = td_path_unpacked(path);
    name.extension = td_text_take_last(&path, '.');
    name.before_time = path;
    name.stem = td_path_name(path, 0);
    for (;;) {
        td_text rest = name.stem;
        td_text last = td_text_take_last(&rest, '_');
        if (!rest.data || !(td_text_is_digits(last) || td_text_is(last, "slice"))) return name;
        if (last.size == TIME_DIGITS && td_text_end(last) == td_text_end(path)) {
            name.time = last;
            name.before_time = td_text_between(path.data, td_text_end(rest));
        } else {
            name.has_numbers = true;
            name.is_slice |= td_text_is(last, "slice");
        }
        name.stem = rest;
    }
}

const td_ascend_kind *td_ascend_kind_of(td_text path) {
    file_name name = parse_name(path);
    for (const td_ascend_kind *kind = kinds; kind < kinds + TD_COUNT(kinds); kind++)
        if (td_text_is(name.stem, kind->stem) && td_text_is(name.extension, kind->extension))
            return kind->is_numbered || !name.has_numbers ? kind : NULL;
    return NULL;
}

bool td_ascend_is_database(const td_ascend_kind *kind) {
    return kind && strcmp(kind->extension, "db") == 0;
}

/* Whether `other`, of the same kind, makes `path` needless. */
static bool is_outdated_by(const td_ascend_kind *kind, const char *path, const char *other) {
    file_name name = parse_name(td_text_of(path));
    file_name other_name = parse_name(td_text_of(other));
    if (!td_text_equal(td_path_folder(td_text_of(path)), td_path_folder(td_text_of(other))))
        return false;
    /* Of a sliced export and an unsliced one, the later wins. */
    if (name.is_slice != other_name.is_slice && name.time.data && other_name.time.data)
        return memcmp(name.time.data, other_name.time.data, TIME_DIGITS) < 0;
    bool lists_all_iterations = kind->covers == STEPS && !name.time.data;
    bool is_same_part =
        lists_all_iterations || td_text_equal(name.before_time, other_name.before_time);
    return is_same_part && strcmp(path, other) < 0; /* a later time, or a .gz */
}

static int choose_kind(const td_ascend_kind *kind, const td_strings *paths,
                       const td_ascend_kind **found, td_strings *chosen) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < paths->count; i++) {
        bool is_needed = found[i] == kind;
        for (size_t other = 0; is_needed && other < paths->count; other++)
            is_needed =
                found[other] != kind || !is_outdated_by(kind, paths->items[i], paths->items[other]);
        if (is_needed) rc = td_strings_add(chosen, paths->items[i]);
    }
    return rc;
}

static void remove_chosen(td_strings *paths, const td_strings *chosen) {
    for (size_t taken = 0; taken < chosen->count; taken++)
        for (size_t i = 0; i < paths->count; i++)
            if (paths->items[i] && strcmp(paths->items[i], chosen->items[taken]) == 0)
                paths->items[i] = NULL;
}

static bool is_in_collection(td_text root, const char *path) {
    return td_text_starts_with(td_text_of(path + root.size), "/PROF_");
}

/* A PROF_* folder inside a rank's is only the source of that folder's own output. Returns
 * whether there is such output. */
static bool find_kinds(td_text root, const td_strings *paths, const td_ascend_kind **found) {
    bool has_own_output = false;
    for (size_t i = 0; i < paths->count; i++) {
        found[i] = td_ascend_kind_of(td_text_of(paths->items[i]));
        has_own_output |= found[i] && found[i]->covers && !is_in_collection(root, paths->items[i]);
    }
    for (size_t i = 0; has_own_output && i < paths->count; i++)
        if (is_in_collection(root, paths->items[i])) found[i] = NULL;
    return has_own_output;
}

/* The search has not entered the data folders, but lists them. */
static int survey_collections(td_text root, const td_strings *paths, bool has_own_output,
                              td_raw_survey *survey) {
    td_text last = TD_NO_TEXT;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < paths->count; i++) {
        td_text path = td_text_of(paths->items[i]);
        td_text collection = td_path_folder(td_path_folder(path));
        if (!td_text_ends_with(path, "/data") || collection.size < root.size ||
            td_text_equal(collection, last) ||
            (has_own_output && is_in_collection(root, path.data)))
            continue;
        last = collection;
        rc = td_raw_survey_add(survey, collection);
    }
    return rc;
}

/* An export by trenddb may be partial, so it is loaded only if what it was made from is gone. */
static int drop_own_outputs(const td_strings *paths, const td_ascend_kind **found, bool has_raw,
                            bool *has_export) {
    bool *is_own = calloc(paths->count + 1, sizeof *is_own);
    bool has_source = has_raw;
    int rc = is_own ? SQLITE_OK : SQLITE_NOMEM;
    for (size_t i = 0; rc == SQLITE_OK && i < paths->count; i++) {
        if (found[i]) rc = td_own_output_find(paths->items[i], &is_own[i]);
        unsigned covers = found[i] && !is_own[i] ? found[i]->covers : 0;
        has_source |= (covers & RAW) != 0;
        *has_export |= (covers & (TASKS | KERNEL_TABLE)) != 0;
    }
    for (size_t i = 0; rc == SQLITE_OK && has_source && i < paths->count; i++)
        if (is_own[i]) found[i] = NULL;
    free(is_own);
    return rc;
}

/* Raw slices are exact and complete, so an export is preferred only if it may hold data that the
 * decoder cannot read. */
static int choose_raw(td_text root, const td_strings *paths, const td_ascend_kind **found,
                      td_strings *chosen, td_arena *arena) {
    td_raw_survey survey = {.arena = arena};
    bool has_export = false;
    int rc = survey_collections(root, paths, find_kinds(root, paths, found), &survey);
    if (rc == SQLITE_OK) rc = drop_own_outputs(paths, found, survey.streams != 0, &has_export);
    bool is_chosen = survey.streams != 0 && (!has_export || td_raw_suffices(&survey));
    for (size_t i = 0; rc == SQLITE_OK && is_chosen && i < survey.files.count; i++)
        rc = td_strings_add(chosen, survey.files.items[i]);
    free(survey.files.items);
    return rc;
}

int td_ascend_choose(td_text root, td_strings *paths, td_strings *chosen, td_arena *arena) {
    const td_ascend_kind **found = calloc(paths->count + 1, sizeof(td_ascend_kind *));
    if (!found) return SQLITE_NOMEM;
    int rc = choose_raw(root, paths, found, chosen, arena);
    unsigned covered = chosen->count > 0 ? RAW : 0;
    for (const td_ascend_kind *kind = kinds; rc == SQLITE_OK && kind < kinds + TD_COUNT(kinds);
         kind++) {
        size_t before = chosen->count;
        bool is_reserve = kind->read == read_unless_timeline_has_tasks && covered == TIMELINE;
        if (is_reserve || (kind->covers ? !(kind->covers & covered) : covered != 0))
            rc = choose_kind(kind, paths, found, chosen);
        if (chosen->count > before && !is_reserve) covered |= kind->covers;
    }
    remove_chosen(paths, chosen);
    free(found);
    return rc;
}
