#include "loaders/formats/ascend_raw/slices.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"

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
    slice->is_done_file = td_text_cut_suffix(&stem, ".done");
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
    if (!order) order = td_compare_ints(right->is_done_file, left->is_done_file);
    return order ? order : td_compare_ints(left->file, right->file);
}
