/* Joins the slices of a stream and cuts them into records. Where a slice is missing or cut short,
 * it warns, counts a gap, and goes on with the next whole record. */
#ifndef TD_RAW_STREAM_H
#define TD_RAW_STREAM_H
#include "loaders/formats/ascend_raw/decoder.h"

typedef struct td_raw_record {
    const uint8_t *bytes;
    size_t size; /* that of the layout, or of a line without its end */
    td_raw_stream stream;
    bool is_static;
} td_raw_record;

typedef void td_raw_visitor(void *context, const td_raw_record *record);

/* Visits the aging records, then the unaging ones. Texts are released after each. */
void td_raw_read(td_raw *raw, int64_t device, td_raw_stream stream, td_raw_visitor *visit,
                 void *context);
bool td_raw_has(const td_raw *raw, int64_t device, td_raw_stream stream);

#endif
