#include "loaders/formats/ascend_raw/slices.h"

#include "loaders/base/folder.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend_raw/setup.h"

enum { HOST_MAGIC = 0x5A5A, STARS_MAGIC = 0x6BD3 };

const td_raw_layout td_raw_layouts[TD_RAW_STREAMS] = {
    [TD_HASH_DIC] = {"additional.hash_dic", .size = 0},
    [TD_TYPE_INFO_DIC] = {"additional.type_info_dic", .size = 0},
    [TD_API_EVENT] = {"api_event.data", 40, .magic = HOST_MAGIC},
    [TD_TASK_TRACK] = {"compact.task_track", 64, .magic = HOST_MAGIC},
    [TD_NODE_BASIC_INFO] = {"compact.node_basic_info", 64, .magic = HOST_MAGIC},
    [TD_EXPAND_STREAM_SPEC] = {"compact.expand_stream_spec", 64, .magic = HOST_MAGIC},
    [TD_HCCL_OP_INFO] = {"compact.hccl_op_info", 64, .magic = HOST_MAGIC},
    [TD_TENSOR_INFO] = {"additional.tensor_info", 256, .magic = HOST_MAGIC},
    [TD_CONTEXT_ID_INFO] = {"additional.context_id_info", 256, .magic = HOST_MAGIC},
    [TD_HCCL_INFO] = {"additional.hccl_info", 256, .magic = HOST_MAGIC},
    [TD_MSPROFTX] = {"additional.msproftx", 256, .magic = HOST_MAGIC},
    [TD_STARS_SOC] = {"stars_soc.data", 64, STARS_MAGIC, 2},
    [TD_FFTS_PROFILE] = {"ffts_profile.data", 128, STARS_MAGIC, 2},
    [TD_TS_TRACK] = {"ts_track.data", .size = 40},
    [TD_LPM_INFO] = {"lpmInfoConv.data", .size = 888},
    [TD_LPM_FREQ] = {"lpmFreqConv.data", .size = 888},
    [TD_HWTS] = {"hwts.data", .size = 64},
    [TD_AICORE] = {"aicore.data", .size = 128},
};

static td_raw_stream stream_of(td_text stem) {
    for (td_raw_stream stream = 0; stream < TD_RAW_STREAMS; stream++)
        if (td_text_is(stem, td_raw_layouts[stream].stem)) return stream;
    if (td_text_has(stem, "capture_stream_info") || td_text_has(stem, "capture_op_info"))
        return TD_CAPTURED_GRAPHS;
    if (td_text_has(stem, "aicpu.data") || td_text_has(stem, "mc2_comm_info"))
        return TD_AICPU_RECORDS;
    static const char *const old_modules[] = {"Framework", "runtime", "AclModule", NULL};
    return td_text_is_among(td_text_take_first(&stem, '.'), old_modules) ? TD_OLD_HOST_LAYOUT
                                                                         : TD_OTHER_STREAM;
}

bool td_raw_device_of(td_text name, int64_t *device) {
    *device = TD_RAW_HOST;
    return td_text_is(name, "host") || td_numbered_name(name, "device_", device);
}

bool td_raw_slice_parse(td_text path, td_raw_slice *slice) {
    td_text stem = td_path_name(path, 0);
    slice->is_receipt = td_text_cut_suffix(&stem, ".done");
    if (!td_text_is(td_path_name(path, 1), "data") ||
        !td_raw_device_of(td_path_name(path, 2), &slice->device) ||
        !td_numbered_name(td_text_take_last(&stem, '.'), "slice_", &slice->number) || !stem.data)
        return false;

    slice->is_static = td_text_cut_prefix(&stem, "unaging.");
    td_text_cut_prefix(&stem, "aging.");
    td_text unnumbered = stem; /* a device's stems end with its number */
    if (td_text_is_digits(td_text_take_last(&unnumbered, '.')) && unnumbered.data)
        stem = unnumbered;
    slice->stream = stream_of(stem);
    slice->collection = td_path_folder(td_path_folder(td_path_folder(path)));
    return true;
}

int td_raw_slice_compare(const void *a, const void *b) {
    const td_raw_slice *left = a;
    const td_raw_slice *right = b;
    int order = td_compare_ints((int64_t)left->collection.size, (int64_t)right->collection.size);
    if (!order)
        order = memcmp(left->collection.data, right->collection.data, left->collection.size);
    if (!order) order = td_compare_ints(left->device, right->device);
    if (!order) order = td_compare_ints(left->stream, right->stream);
    if (!order) order = td_compare_ints(left->is_static, right->is_static);
    if (!order) order = td_compare_ints(left->number, right->number);
    if (!order) order = td_compare_ints(right->is_receipt, left->is_receipt);
    return order ? order : td_compare_ints(left->file, right->file);
}

typedef int entry_visitor(td_raw_survey *survey, td_text path);

/* A folder that cannot be listed holds nothing. */
static int visit_entries(td_raw_survey *survey, td_text folder, entry_visitor *visit) {
    td_folder listing;
    td_error unlisted;
    int rc = td_folder_list(&listing, folder, &unlisted) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++) {
        char *path = sqlite3_mprintf("%.*s/%s", (int)folder.size, folder.data, listing.names[i]);
        rc = path ? visit(survey, td_text_of(path)) : SQLITE_NOMEM;
        sqlite3_free(path);
    }
    td_folder_free(&listing);
    return rc;
}

static int add_file(td_raw_survey *survey, td_text path) {
    return td_strings_add(&survey->files, td_arena_copy(survey->arena, path));
}

/* A device's other streams are its samplers: of memory, links and caches. */
static int survey_slice(td_raw_survey *survey, td_text path) {
    td_raw_slice slice;
    if (!td_raw_slice_parse(path, &slice)) return SQLITE_OK;
    if (slice.stream == TD_OTHER_STREAM) {
        survey->has_unread |= slice.device != TD_RAW_HOST;
        return SQLITE_OK;
    }
    survey->has_unread |= slice.stream >= TD_RAW_STREAMS;
    if (!slice.is_receipt) survey->streams |= 1U << slice.stream;
    return add_file(survey, path);
}

static int survey_entry(td_raw_survey *survey, td_text path) {
    td_text name = td_path_name(path, 0);
    if (td_raw_is_setup_file(name)) return add_file(survey, path);
    if (!td_text_is(name, "data")) return SQLITE_OK;
    int rc = add_file(survey, path);
    return rc == SQLITE_OK ? visit_entries(survey, path, survey_slice) : rc;
}

static int survey_folder(td_raw_survey *survey, td_text path) {
    int64_t device;
    if (!td_raw_device_of(td_path_name(path, 0), &device)) return SQLITE_OK;
    td_raw_setup setup;
    td_error unread;
    int rc = td_raw_setup_read(&setup, td_path_folder(path), device, &unread);
    survey->has_unread |= rc != SQLITE_OK;
    return rc == SQLITE_NOMEM ? rc : visit_entries(survey, path, survey_entry);
}

int td_raw_survey_add(td_raw_survey *survey, td_text collection) {
    return visit_entries(survey, collection, survey_folder);
}

bool td_raw_suffices(const td_raw_survey *survey) {
    unsigned of_host = 1U << TD_TYPE_INFO_DIC | 1U << TD_API_EVENT | 1U << TD_TASK_TRACK;
    unsigned of_device = 1U << TD_STARS_SOC | 1U << TD_HWTS;
    return !survey->has_unread && (survey->streams & of_host) == of_host &&
           (survey->streams & of_device);
}
