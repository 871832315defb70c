/* Collects the records of one profile from all its files. Nothing can be stored before the last
 * is read, because the time base, the rank and the names of processes may come at the end, and a
 * kernel's launch anywhere. So the records are spooled, and td_profile_load then goes over them
 * again to complete and emit them. */
#ifndef TD_PROFILE_H
#define TD_PROFILE_H
#include "loaders/base/spill_map.h"
#include "loaders/base/spool.h"
#include "loaders/profile/event.h"
#include "loaders/profile/lanes.h"
#include "loaders/records/task.h"

/* A spreadsheet's 15 digits leave Unix times this exact. Coarser starts do not even tell the order
 * of kernels. */
enum { TD_USABLE_ROUNDING_NS = 10000 };

typedef struct td_profile {
    td_task *task;
    int64_t device;  /* as the path of the file being read tells, or TD_NO_INT */
    int64_t rank;    /* or TD_NO_INT */
    int64_t base_ns; /* is added to every time */
    bool has_flows;  /* whether any flow leads to the device */
    bool is_timeline_cut;
    bool is_only_marks; /* see td_profile_info */
    /* How far the starts of its kernel table may be off, if that was saved again; else 0. */
    int64_t table_rounding_ns;
    td_lanes lanes;

    td_spool spool;
    int64_t count;
    td_spill_map ends; /* the index of a span that was left open, to the time of its end */
} td_profile;

static inline bool td_profile_has_rough_start(const td_profile *profile, const td_event *event) {
    return event->from == TD_FROM_TABLE && profile->table_rounding_ns > TD_USABLE_ROUNDING_NS;
}

/* Reads the file at `path`. */
typedef int td_profile_reader(td_profile *profile, const char *path);

/* Gives the event its index, and copies it. */
int td_profile_add(td_profile *profile, td_event *event);
/* Ends a span that was added without a duration. */
int td_profile_end_span(td_profile *profile, int64_t index, int64_t end);
/* The number of the lane with these names, for formats that have no ids for them. */
int td_profile_lane(td_profile *profile, td_text process, td_text thread, int64_t *lane);

/* It may change the event. */
typedef int td_event_visitor(void *context, td_event *event);
/* Calls `visit` for each record of `log`, in order. `log` is the profile's spool or a subset. */
int td_profile_replay(td_profile *profile, const td_spool *log, td_event_visitor *visit,
                      void *context);

#endif
