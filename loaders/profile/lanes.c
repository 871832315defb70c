#include "loaders/profile/lanes.h"

#include <stdlib.h>

enum { MOST_LANES = 100000 };

static void *put(td_lanes *lanes, td_map *map, td_tuple key, size_t size) {
    td_tuple_pack(&lanes->key, key);
    return lanes->key.failed ? NULL : td_map_put(map, td_buffer_text(&lanes->key), size);
}

int td_lanes_name(td_lanes *lanes, td_text *field, td_text text) {
    if (field->data && td_text_equal(*field, text)) return SQLITE_OK;
    if (!td_arena_keep(&lanes->threads.arena, &text)) return SQLITE_NOMEM;
    *field = text;
    return SQLITE_OK;
}

static int find_or_add(td_lanes *lanes, int64_t device, td_text pid, td_text tid, td_lane **lane,
                       td_error *err) {
    td_lane *found = *lane = put(lanes, &lanes->threads,
                                 TD_TUPLE(td_int(device), td_txt(pid), td_txt(tid)), sizeof **lane);
    if (!found) return SQLITE_NOMEM;
    if (found->process) return SQLITE_OK;
    if (lanes->threads.count > MOST_LANES)
        return td_fail(err, TD_DAMAGED, "it has more than %d threads", MOST_LANES);

    size_t count = lanes->threads.count;
    td_process *process =
        put(lanes, &lanes->processes, TD_TUPLE(td_int(device), td_txt(pid)), sizeof *process);
    if (!process || (count > lanes->capacity &&
                     !td_array_grow(&lanes->by_number, &lanes->capacity, count, sizeof(td_lane *))))
        return SQLITE_NOMEM;
    *found = (td_lane){process, .number = (int64_t)count - 1, .next = process->lanes};
    lanes->by_number[found->number] = process->lanes = found;
    process->device = device;
    int rc = td_lanes_name(lanes, &process->id, pid);
    return rc == SQLITE_OK ? td_lanes_name(lanes, &found->id, tid) : rc;
}

int td_lanes_find(td_lanes *lanes, int64_t device, td_text pid, td_text tid, td_lane **lane,
                  td_error *err) {
    td_lane *latest = *lane = lanes->latest;
    if (latest && td_text_equal(latest->id, tid) && td_text_equal(latest->process->id, pid) &&
        latest->process->device == device)
        return SQLITE_OK;
    int rc = find_or_add(lanes, device, pid, tid, lane, err);
    if (rc == SQLITE_OK) lanes->latest = *lane;
    return rc;
}

void td_lanes_free(td_lanes *lanes) {
    td_map_free(&lanes->processes);
    td_map_free(&lanes->threads);
    td_buffer_free(&lanes->key);
    free(lanes->by_number);
}
