/* The state that all stages of decoding a raw collection share. The first failure is kept in `rc`.
 * After it, streams and queues are empty and look-ups find nothing, so a stage need not check. */
#ifndef TD_RAW_DECODER_H
#define TD_RAW_DECODER_H
#include "loaders/formats/ascend_raw/setup.h"
#include "loaders/formats/ascend_raw/slices.h"
#include "loaders/profile/profile.h"

/* No context, model or rank. */
#define TD_RAW_NONE UINT32_MAX

/* The layers of CANN. */
enum {
    TD_LEVEL_RUNTIME = 5000,
    TD_LEVEL_COMMUNICATION = 5500,
    TD_LEVEL_NODE = 10000,
    TD_LEVEL_MODEL = 15000,
    TD_LEVEL_ACL = 20000,
};

typedef struct td_raw {
    td_profile *profile;
    int rc;
    const td_raw_slice *slices; /* of the collection, sorted */
    size_t slice_count;
    td_raw_setup host, device; /* `device` is the one being decoded */
    bool has_expanded_ids;
    int64_t gaps;    /* how often records were found missing */
    int64_t next_id; /* for calls and collectives */

    td_spill_map names, notes;
    td_arena texts; /* what look-ups return, until td_raw_release */
    td_buffer args;
} td_raw;

static inline void td_raw_check(td_raw *raw, int rc) {
    if (raw->rc == SQLITE_OK && rc != SQLITE_ROW) raw->rc = td_done(rc);
}

/* Whether to go on: nothing has failed, and the load was not interrupted. */
bool td_raw_is_running(td_raw *raw);

#define td_raw_warn(raw, kind, offset, ...)                                                        \
    td_raw_check(raw, (raw)->rc ? SQLITE_OK                                                        \
                                : td_task_warn((raw)->profile->task, kind, offset, __VA_ARGS__))

/* Records are packed and little-endian. */
static inline uint16_t td_u16(const uint8_t *at) {
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t td_u32(const uint8_t *at) {
    return td_u16(at) | (uint32_t)td_u16(at + 2) << 16;
}

static inline uint64_t td_u64(const uint8_t *at) {
    return td_u32(at) | (uint64_t)td_u32(at + 4) << 32;
}

/* Notes are values that one stage stores for another. Each topic gives its key, a colon, and its
 * value. */
typedef enum td_raw_topic {
    TD_RAW_OWNER,       /* id of a call: what was attached to it */
    TD_RAW_COMM_TASK,   /* id of a call, context, ordinal: the hccl_info */
    TD_RAW_FLIPS,       /* side, device, stream: a count */
    TD_RAW_COLLECTIVES, /* device, group: a count */
    TD_RAW_MARK_COPY,   /* id of a mark: its side on the device */
} td_raw_topic;

typedef struct td_raw_note {
    uint64_t topic, a, b, c;
} td_raw_note;

void td_raw_put(td_raw *raw, td_raw_note key, td_tuple value);
/* The fields are left as they are unless it is found. */
bool td_raw_get(td_raw *raw, td_raw_note key, td_field *fields, size_t count);
/* How often it has been called with this key before. */
int64_t td_raw_count(td_raw *raw, td_raw_note key);

/* Texts that last until td_raw_release. The format is that of sqlite3_mprintf. */
td_text td_raw_keep(td_raw *raw, td_text text);
td_text td_raw_format(td_raw *raw, const char *format, ...);
void td_raw_release(td_raw *raw);
/* The same, with '?' for each byte that is NUL or no UTF-8. */
td_text td_raw_clean(td_raw *raw, td_text bytes);
td_text td_raw_decimal(td_raw *raw, uint64_t number);
/* The name that a table gives a number, or else the number. */
#define TD_RAW_NAMED(raw, names, number) td_raw_named(raw, names, TD_COUNT(names), number)
td_text td_raw_named(td_raw *raw, const char *const *names, size_t count, uint64_t number);

/* Each adds to the args of the next event, unless the value is missing. */
void td_raw_int_arg(td_raw *raw, const char *key, int64_t value);
void td_raw_text_arg(td_raw *raw, const char *key, td_text value);
void td_raw_real_arg(td_raw *raw, const char *key, double value); /* to three decimals */
/* Adds the event with those args, or warns that it has no usable time. */
void td_raw_add(td_raw *raw, td_event *event, const char *process, td_text thread);

#endif
