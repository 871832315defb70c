/* Keeps the spans of schema/002/lookups.sql wide enough for the rows that are inserted. The views
 * would lose a row that lay outside its name's span. */
#ifndef TD_SPANS_H
#define TD_SPANS_H
#include "loaders/base/db.h"

typedef enum td_span_kind { TD_TARGETS_OF_ITEM, TD_SEQS_OF_KEY, TD_SPAN_KINDS } td_span_kind;

/* It starts out zeroed but for `db`. */
typedef struct td_spans {
    td_db *db;
    struct td_place *covered[TD_SPAN_KINDS]; /* for each name, the place that it had last */
} td_spans;

/* Makes the span of the name `id`, unless that is TD_NO_INT, include `place`. */
int td_spans_cover(td_spans *spans, td_span_kind kind, int64_t id, int64_t place);
/* Frees the cache, as is also needed after a rollback. */
void td_spans_forget(td_spans *spans);

#endif
