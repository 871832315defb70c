#include "loaders/store/insert/spans.h"

#include "loaders/store/insert/spans.sql.h"

#include <stdlib.h>

/* Ids are dense, so they are their own hash. */
enum { SLOTS = 1 << 18 };

typedef struct td_place {
    int64_t id, place;
} covered_place;

int td_spans_cover(td_spans *spans, td_span_kind kind, int64_t id, int64_t place) {
    static const char *const widen_sql[TD_SPAN_KINDS] = {widen_item_sql, widen_key_sql};
    if (id == TD_NO_INT) return SQLITE_OK;
    if (!spans->covered[kind]) spans->covered[kind] = calloc(SLOTS, sizeof(covered_place));
    if (!spans->covered[kind]) return SQLITE_NOMEM;
    covered_place *last = &spans->covered[kind][id & (SLOTS - 1)];
    if (last->id == id && last->place == place) return SQLITE_OK;
    *last = (covered_place){id, place};
    return td_db_execute(spans->db, widen_sql[kind], TD_TUPLE(td_int(id), td_int(place)));
}

void td_spans_forget(td_spans *spans) {
    for (td_span_kind kind = 0; kind < TD_SPAN_KINDS; kind++) {
        free(spans->covered[kind]);
        spans->covered[kind] = NULL;
    }
}
