/* A figure of the report: a query and its rows, as HTML. The page's script draws from those rows.
 */
#ifndef TD_REPORT_FIGURE_H
#define TD_REPORT_FIGURE_H
#include "ext/glue/template.h"
#include "loaders/base/db.h"

typedef struct td_figure {
    const char *section; /* a `kind` of sections.sql */
    const char *drawing; /* one of those in page.js; NULL leaves it a table */
    const char *sql;     /* from sql/report/ */
    const char *if_none; /* what to say if it has no rows; NULL leaves the figure out */
} td_figure;

/* Appends the figure to `out`, and adds the number of its rows to `*rows`. */
int td_figure_write(td_db *db, const td_figure *figure, const td_blank *blanks, td_buffer *out,
                    int64_t *rows);

#endif
