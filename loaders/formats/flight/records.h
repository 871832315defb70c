/* Turns the parts of a flight-recorder dump into rows. Both forms of a dump come here as JSON. */
#ifndef TD_FLIGHT_RECORDS_H
#define TD_FLIGHT_RECORDS_H
#include "loaders/read/json/json_value.h"
#include "loaders/records/task.h"

/* The caller sets `task` and `rank`, and zeroes the rest. */
typedef struct td_flight_records {
    td_task *task;
    int64_t rank;
    int64_t offset; /* of the current part, for messages */
    int64_t entries;
    bool has_config;
    td_buffer lists[4], stack, frame, source_line;
} td_flight_records;

/* Takes one element of the dump's member "entries". */
int td_flight_add_entry(td_flight_records *self, const td_json_value *entry);
/* Takes any other member of the dump. */
int td_flight_add_member(td_flight_records *self, const td_json_value *member);
void td_flight_records_free(td_flight_records *self);

#endif
