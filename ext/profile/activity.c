#include "ext/profile/activity.h"

#include "ext/glue/functions.h"

/* The patterns are those of GLOB. A Python frame is named "path/file.py(LINE): function". */
static const struct {
    td_activity activity;
    const char *pattern;
} rules[] = {
    /* PyTorch, torch_npu, torchdata and Lightning. */
    {TD_DATA_LOADER, "enumerate(DataLoader)#*"},
    {TD_DATA_LOADER, "enumerate(DataPipe)#*"},
    {TD_DATA_LOADER, "*torch/utils/data/dataloader.py(*): __next__"},
    {TD_DATA_LOADER, "*torch/utils/data/dataloader.py(*): __iter__"}, /* it starts the workers */
    {TD_DATA_LOADER, "*_dataloader_next"},
    /* The mstx range that torch_npu and MindSpore put around a fetch. */
    {TD_DATA_LOADER, "dataloader"},
    /* MindSpore. */
    {TD_DATA_LOADER, "*mindspore/dataset/engine/iterators.py(*): __next__"},
    {TD_DATA_LOADER, "GetNext"},
    {TD_DATA_LOADER, "*::GetNext"},

    {TD_GARBAGE_COLLECTION, "Python GC"}, /* PyTorch */
    {TD_GARBAGE_COLLECTION, "GC"},        /* torch_npu */
    {TD_GARBAGE_COLLECTION, "<built-in function collect>"},
    {TD_GARBAGE_COLLECTION, "gc.collect*"},

    /* CUDA's runtime and driver, and HIP. aten::item is not here: it waits only if its tensor is
     * on a device, and then it makes one of these calls. */
    {TD_SYNCHRONISATION, "cu*Synchronize*"},
    {TD_SYNCHRONISATION, "cudaMemcpy"},
    {TD_SYNCHRONISATION, "cuMemcpy[DH]to[DH]_v2"},
    {TD_SYNCHRONISATION, "hip*Synchronize"},
    {TD_SYNCHRONISATION, "hipMemcpy"},
    {TD_SYNCHRONISATION, "hipMemcpyWithStream"},
    /* CANN, whose calls may have their level in front, as in "AscendCL@". */
    {TD_SYNCHRONISATION, "*aclrtSynchronize*"},
    {TD_SYNCHRONISATION, "*aclrtMemcpy"},
    /* The frameworks' own, for profiles without the runtime's calls. */
    {TD_SYNCHRONISATION, "<built-in function _*_synchronize>"},
    {TD_SYNCHRONISATION, "*torch_npu/npu/*.py(*): synchronize"},
    {TD_SYNCHRONISATION, "SyncStream"},
    {TD_SYNCHRONISATION, "*::SyncStream"},
    {TD_SYNCHRONISATION, "*SyncAllStreams"},
};

td_activity td_activity_of(const char *name) {
    for (size_t i = 0; i < TD_COUNT(rules); i++)
        if (sqlite3_strglob(rules[i].pattern, name) == 0) return rules[i].activity;
    return TD_OTHER_ACTIVITY;
}

const char *td_activity_name(td_activity activity) {
    static const char *const names[TD_ACTIVITIES] = {
        [TD_DATA_LOADER] = "data loader",
        [TD_GARBAGE_COLLECTION] = "garbage collection",
        [TD_SYNCHRONISATION] = "synchronisation",
    };
    return names[activity];
}

static void sql_activity(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text name;
    if (td_argument_text(argv[0], &name) != SQLITE_OK)
        sqlite3_result_error_nomem(context);
    else if (name.data)
        td_result_field(context, td_str(td_activity_name(td_activity_of(name.data))));
}

int td_register_activity(sqlite3 *db, td_error *err) {
    static const td_scalar scalar = {"trend_activity", 1, 1, TD_PURE, sql_activity};
    return td_register_scalars(db, &scalar, 1, err);
}
