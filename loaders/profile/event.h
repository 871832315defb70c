/* One thing that a profiler recorded, in the form that all profile formats are read into. */
#ifndef TD_EVENT_H
#define TD_EVENT_H
#include "loaders/base/spool.h"
#include "loaders/base/tuple.h"
#include "schema/registry.h"

enum td_event_kind {
    /* The values of events.kind. */
    TD_OP,
    TD_PYTHON,
    TD_API,
    TD_KERNEL,
    TD_COMM,
    TD_COMM_TASK,
    TD_COPY,
    TD_MARK,
    TD_STEP,
    TD_DERIVED,
    TD_OTHER,
    TD_EVENT_KINDS,

    /* Records for other tables. */
    TD_COUNTER = TD_EVENT_KINDS,
    TD_MEMORY,
    TD_ALLOCATION,
    TD_REPORTED_LINK, /* a line of communication_matrix.json */
    TD_GROUP_MEMBER,  /* position `src` of `group` is the global rank `dst` */

    /* Records that only help to complete others. */
    /* A span of a trace, whose kind depends on a process name that may come later. */
    TD_UNCLASSIFIED,
    TD_FLOW_START,
    TD_FLOW_END,
    TD_MARK_COPY, /* the times of a mark on the device */
    /* `bytes` were taken at the address `link`, or released there if they are negative. */
    TD_MEMORY_CHANGE,
    TD_TASK_NOTE, /* more args for the kernel with the same name, stream and task id */
};

/* The kind of file that a record is from. Records of later kinds are merged into earlier ones. */
enum { TD_FROM_TIMELINE, TD_FROM_TABLE, TD_FROM_REPORT };

enum { TD_EVENT_INTS = 28, TD_EVENT_TEXTS = 14 };

/* Any field may be TD_NO_INT or TD_NO_TEXT. Times are nanoseconds. */
typedef struct td_event {
    union {
        struct {
            int64_t index;  /* counts the records of a profile */
            int64_t offset; /* in the spool that it was replayed from */
            int64_t kind, from;
            int64_t lane, step, start, dur;
            int64_t link;      /* shared by a launch and its task, or by the ends of a flow */
            int64_t operation; /* shared by a collective and its tasks */
            int64_t launcher;  /* the index of the operator that launched it */
            int64_t device, stream, task_id;
            int64_t bytes, src, dst, plane;
            int64_t transit, wait, sync, idle; /* as communication.json reports them */
            int64_t device_start, device_dur;
            int64_t allocated, reserved;
            int64_t value; /* the bits of a double */
            int64_t rank;  /* only in a timeline that trenddb exported */
        };
        int64_t ints[TD_EVENT_INTS];
    };
    union {
        struct {
            td_text name, category, op_type, args;
            td_text core, shapes, dtypes, launched_by;
            td_text group, transport, link_type, rdma_type;
            td_text domain;
            td_text series; /* of a counter; the kind of record of a memory sample */
        };
        td_text texts[TD_EVENT_TEXTS];
    };
} td_event;

/* Sets every field to "none". The loops are unrolled, since compilers would pick a slow string
 * instruction. */
static inline void td_event_clear(td_event *event) {
#pragma GCC unroll 32
    for (int i = 0; i < TD_EVENT_INTS; i++)
        event->ints[i] = TD_NO_INT;
#pragma GCC unroll 16
    for (int i = 0; i < TD_EVENT_TEXTS; i++)
        event->texts[i] = TD_NO_TEXT;
}

static inline td_event td_event_make(int64_t kind) {
    td_event event;
    td_event_clear(&event);
    event.kind = kind;
    event.from = TD_FROM_TIMELINE;
    return event;
}

/* Takes from `other` each field that `event` lacks. */
void td_event_fill(td_event *event, const td_event *other);

const char *td_event_kind_name(int64_t kind);
int64_t td_event_kind_find(td_text name); /* TD_NO_INT if there is none */

/* Appends the event to a spool. Its offset is the size that the spool had before the call. */
int td_event_write(td_spool *log, const td_event *event);
/* SQLITE_ROW or SQLITE_DONE. The texts are valid until the reader's next call. */
int td_event_read(td_spool_reader *reader, td_event *event);

/* Describes a field, for readers that find it through a table or by a column's name. */
typedef struct td_event_field {
    const char *name; /* that of its column, if it is stored */
    size_t offset;
    bool is_text;
} td_event_field;

#define TD_INT_FIELD(name, field)                                                                  \
    { name, offsetof(td_event, field), false }
#define TD_TEXT_FIELD(name, field)                                                                 \
    { name, offsetof(td_event, field), true }

/* NULL if there is none. */
const td_event_field *td_event_field_find(td_text name);

static inline int64_t *td_event_int(td_event *event, const td_event_field *field) {
    return (int64_t *)((char *)event + field->offset);
}

static inline td_text *td_event_text(td_event *event, const td_event_field *field) {
    return (td_text *)((char *)event + field->offset);
}

/* Ascend writes 4294967295 for an id or rank that does not apply, and -1 for a size. */
static inline int64_t td_known_id(int64_t id) {
    return id == UINT32_MAX || id < 0 ? TD_NO_INT : id;
}

#endif
