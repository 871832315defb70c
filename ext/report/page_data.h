/* The JSON that the page's script draws from. Most of it is datasets: a query of sql/report/ with
 * its rows, as {"sql", "columns", "rows"}. A query has {blanks}, which are set here by name. */
#ifndef TD_REPORT_PAGE_DATA_H
#define TD_REPORT_PAGE_DATA_H
#include "ext/glue/template.h"
#include "loaders/base/db.h"

enum { TD_MOST_PAGE_BLANKS = 32 };

/* Starts out zeroed but for `db`. A failed allocation is remembered in `json`. */
typedef struct td_page_data {
    td_db *db;
    td_buffer json;
    int64_t rows;
    const char *golden; /* its schema, while the datasets that are added need that run */
    td_blank blanks[TD_MOST_PAGE_BLANKS + 1];
    td_arena texts;
} td_page_data;

typedef struct td_dataset {
    const char *name; /* NULL for an element of a list */
    const char *sql;
    int64_t most_rows;                              /* 0 leaves the limit to the query */
    int (*visit)(void *context, sqlite3_stmt *row); /* NULL, or called for each row */
    void *context;
} td_dataset;

/* Sets a blank to SQL that is formatted as by sqlite3_mprintf. */
void td_page_set(td_page_data *data, const char *name, const char *format, ...);
/* Sets a blank to `pattern`, with the blanks in that filled as they now are. */
void td_page_set_filled(td_page_data *data, const char *name, const char *pattern);
/* Sets a blank to a number, or to NULL for TD_NO_INT. */
void td_page_set_int(td_page_data *data, const char *name, int64_t value);
/* Sets a blank for each column of the query's first row, which holds integers. Returns SQLITE_ROW,
 * SQLITE_DONE if there is no row, or an error. */
int td_page_plan(td_page_data *data, const char *sql);

int td_page_add_dataset(td_page_data *data, td_dataset dataset);
static inline int td_page_add_query(td_page_data *data, const char *name, const char *sql) {
    return td_page_add_dataset(data, (td_dataset){.name = name, .sql = sql});
}

/* A dataset whose rows the caller writes: `sql` is only shown, and `columns` is a JSON array. */
void td_page_begin_dataset(td_page_data *data, const char *name, const char *sql,
                           const char *columns);
void td_page_begin_row(td_page_data *data);
void td_page_end_dataset(td_page_data *data);

/* Each adds a member, or with a NULL name an element. `bracket` is one of JSON's four. */
void td_page_open(td_page_data *data, const char *name, char bracket);
void td_page_close(td_page_data *data, char bracket);
void td_page_add_text(td_page_data *data, const char *name, const char *text); /* NULL is null */
void td_page_add_int(td_page_data *data, const char *name, int64_t value);
/* With five digits. An infinity is 9e999, and NaN stands for null. */
void td_page_add_real(td_page_data *data, const char *name, double value);

/* Appends the JSON in a form that cannot end a script element, and is valid UTF-8. */
void td_page_write_data(const td_page_data *data, td_buffer *out);
void td_page_data_free(td_page_data *data);

#endif
