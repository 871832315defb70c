#include "loaders/profile/profile.h"

#include "loaders/profile/classify.h"

int td_profile_add(td_profile *profile, td_event *event) {
    event->index = profile->count++;
    return td_event_write(&profile->spool, event);
}

int td_profile_end_span(td_profile *profile, int64_t index, int64_t end) {
    return td_spill_map_put(&profile->ends, TD_KEY(index), TD_TUPLE(td_int(end)));
}

int td_profile_lane(td_profile *profile, td_text process, td_text thread, int64_t *lane) {
    td_lane *found = NULL;
    int rc = td_lanes_find(&profile->lanes, profile->device, process, thread, &found,
                           profile->task->err);
    if (rc == SQLITE_OK) *lane = found->number;
    return rc;
}

/* Fills in what is known only after all files are read: the end of an open span, and the kind. */
static int complete(td_profile *profile, td_event *event) {
    if (event->dur == TD_NO_INT && event->start != TD_NO_INT && profile->ends.memory.count > 0) {
        td_field end;
        int rc = td_spill_map_get(&profile->ends, TD_KEY(event->index), &end, 1);
        if (rc != SQLITE_ROW && rc != SQLITE_DONE) return rc;
        if (rc == SQLITE_ROW && end.integer >= event->start)
            event->dur = end.integer - event->start;
    }
    if (event->lane != TD_NO_INT) td_classify(event, profile->lanes.by_number[event->lane]);
    return SQLITE_OK;
}

int td_profile_replay(td_profile *profile, const td_spool *log, td_event_visitor *visit,
                      void *context) {
    td_spool_reader reader = td_spool_reader_of(log, 0);
    td_event event;
    int rc = SQLITE_OK;
    for (int64_t offset = 0; rc == SQLITE_OK && (rc = td_event_read(&reader, &event)) == SQLITE_ROW;
         offset = reader.next) {
        event.offset = offset;
        rc = complete(profile, &event);
        if (rc == SQLITE_OK) rc = visit(context, &event);
        if (profile->task->meter->cancelled)
            rc = td_fail(profile->task->err, SQLITE_INTERRUPT, "stopped");
    }
    td_buffer_free(&reader.window);
    return td_done(rc);
}
