/* The files of a raw msprof collection: PROF_.../{host,device_<N>}/data/<stem>.slice_<k>. The
 * slices of one stem make a stream of records. A slice may have a done file, <slice>.done, which
 * gives its size. */
#ifndef TD_RAW_SLICES_H
#define TD_RAW_SLICES_H
#include "loaders/base/text.h"

#include <stdint.h>

/* Stands for the folder `host` where a device is named. */
enum { TD_RAW_HOST = -1 };

typedef enum td_raw_stream {
    TD_HASH_DIC,
    TD_TYPE_INFO_DIC,
    TD_API_EVENT,
    TD_TASK_TRACK,
    TD_NODE_BASIC_INFO,
    TD_EXPAND_STREAM_SPEC,
    TD_HCCL_OP_INFO,
    TD_TENSOR_INFO,
    TD_CONTEXT_ID_INFO,
    TD_HCCL_INFO,
    TD_MSPROFTX,
    TD_STARS_SOC,
    TD_FFTS_PROFILE,
    TD_TS_TRACK,
    TD_LPM_INFO,
    TD_LPM_FREQ,
    TD_HWTS,
    TD_AICORE,
    TD_RAW_STREAMS,

    /* Slices that are not decoded. */
    TD_CAPTURED_GRAPHS = TD_RAW_STREAMS,
    TD_AICPU_RECORDS,
    TD_OLD_HOST_LAYOUT,
    TD_OTHER_STREAM,
} td_raw_stream;

typedef struct td_raw_layout {
    const char *stem;
    size_t size;    /* of a record; 0 for lines of text */
    unsigned magic; /* the 16 bits that every record has, or 0 */
    size_t magic_at;
} td_raw_layout;

extern const td_raw_layout td_raw_layouts[TD_RAW_STREAMS];

typedef struct td_raw_slice {
    td_text collection; /* the path of its folder */
    int64_t device;
    td_raw_stream stream;
    bool is_static; /* "unaging": described once, however often it runs */
    int64_t number;
    bool is_done_file;
    int file; /* the caller's */
} td_raw_slice;

/* Whether `name` is "host" or "device_<N>". */
bool td_raw_device_of(td_text name, int64_t *device);
/* False if the path is neither a slice nor a done file. */
bool td_raw_slice_parse(td_text path, td_raw_slice *slice);
/* For qsort: the slices of a stream come together, in order, each after its done file. */
int td_raw_slice_compare(const void *a, const void *b);

#endif
