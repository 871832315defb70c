/* Reading a trenddb file as it is, without a write. A query is written for the main database in the
 * current format, and names each table and view as main.NAME. It then also works on an attached
 * file, on a file of an older format, and on some ranks and steps only.
 *
 * Such a name may be replaced by a subquery, so a query that qualifies columns gives it an alias.
 */
#ifndef TD_READING_H
#define TD_READING_H
#include "loaders/base/db.h"
#include "loaders/records/options.h"

/* What to read. Zeroed, it is all of the main database. */
typedef struct td_scope {
    const char *schema;     /* as it is attached, or NULL */
    td_ranges ranks, steps; /* these narrow each table and view that has both columns, and
                             * the summaries of trend_data */
} td_scope;

/* The rows of td_setting for the td_scope `member` of the struct `type`, with `schema` last. */
#define TD_SCOPE_SETTINGS(type, member)                                                            \
    TD_SCOPE_SETTING(offsetof(type, member), ranks, td_read_ranges),                               \
        TD_SCOPE_SETTING(offsetof(type, member), steps, td_read_ranges),                           \
        TD_SCOPE_SETTING(offsetof(type, member), schema, td_read_string)
#define TD_SCOPE_SETTING(start, field, reader)                                                     \
    { .name = #field, .read = (reader), .offset = (start) + offsetof(td_scope, field) }
enum { TD_SCOPE_SETTING_COUNT = 3 };

void td_scope_free(td_scope *scope);
/* Appends the condition on the columns rank and step, as SQL. */
void td_scope_add_condition(const td_scope *scope, td_buffer *sql);

/* Makes `qualifier`.NAME stand for the tables of `scope` in the queries of `db`, until
 * td_db_finalize. Fails unless the scope is a trenddb file. */
int td_reading_begin_as(td_db *db, const char *qualifier, const td_scope *scope);

/* The same for main.NAME and a whole file. `schema` may be NULL. */
static inline int td_reading_begin(td_db *db, const char *schema) {
    return td_reading_begin_as(db, "main", &(td_scope){.schema = schema});
}

#endif
