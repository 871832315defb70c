/* A large page is mostly rows, so they have no end tags, which HTML allows. */
#include "ext/report/figure.h"

#include "ext/report/html.h"

static void add_element(td_buffer *out, const char *start, td_text text, const char *end) {
    td_buffer_add_string(out, start);
    td_html_add_text(out, text);
    td_buffer_add_string(out, end);
}

/* Takes the comments off the start of `sql`: a line of title, then the caption. */
static void write_caption(td_buffer *out, td_text *sql) {
    td_text_cut_prefix(sql, "-- ");
    add_element(out, "<figcaption><h3>", td_text_take_first(sql, '\n'), "</h3>\n<p>");
    while (td_text_cut_prefix(sql, "-- "))
        add_element(out, "", td_text_take_first(sql, '\n'), "\n");
    td_buffer_add_string(out, "</p></figcaption>\n");
}

static int write_head(td_buffer *out, sqlite3_stmt *row) {
    td_buffer_add_string(out, "<thead><tr>");
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (!name) return SQLITE_NOMEM;
        add_element(out, "<th>", td_text_of(name), "");
    }
    td_buffer_add_string(out, "<tbody>");
    return SQLITE_OK;
}

static int write_cell(td_buffer *out, sqlite3_stmt *row, int column) {
    char digits[sizeof "-1.2345e-308"];
    td_text text = TD_NO_TEXT;
    int rc = SQLITE_OK;
    if (sqlite3_column_type(row, column) == SQLITE_FLOAT)
        text = td_text_of(
            sqlite3_snprintf(sizeof digits, digits, "%.5g", sqlite3_column_double(row, column)));
    else
        rc = td_column_text(row, column, &text);
    add_element(out, "<td>", text, "");
    return rc;
}

/* Empties the cell that begins at `start` if it is `above`, and makes it `above` if not. */
static void omit_repeat(td_buffer *out, size_t start, td_buffer *above) {
    if (out->failed) return;
    td_text cell = {out->data + start, out->size - start};
    if (td_text_equal(cell, td_buffer_text(above))) {
        out->size = start + strlen("<td>");
    } else {
        above->size = 0;
        td_buffer_add(above, cell);
    }
}

/* In a drawing's rows, an empty first cell repeats the one above: long names would fill the page.
 */
static int write_table(td_db *db, sqlite3_stmt *row, bool omits_repeats, td_buffer *out,
                       int64_t *rows) {
    td_buffer above = {0};
    td_buffer_add_string(out, "<div class=\"rows\"><table>");
    int rc = write_head(out, row);
    for (; rc == SQLITE_OK; ++*rows) {
        td_buffer_add_string(out, "<tr>\n");
        size_t start = out->size;
        for (int column = 0; rc == SQLITE_OK && column < sqlite3_column_count(row); column++) {
            rc = write_cell(out, row, column);
            if (column == 0 && omits_repeats) omit_repeat(out, start, &above);
        }
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
        if (rc == SQLITE_ROW) rc = SQLITE_OK;
    }
    td_buffer_add_string(out, "</table></div>\n");
    if (above.failed) rc = SQLITE_NOMEM;
    td_buffer_free(&above);
    return td_done(rc);
}

static int write_figure(td_db *db, const td_figure *figure, td_text sql, td_buffer *out,
                        int64_t *rows) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, sql.data, TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW && !(rc == SQLITE_DONE && figure->if_none)) return td_done(rc);

    add_element(out, "<figure data-drawing=\"", td_text_of(figure->drawing), "\">");
    write_caption(out, &sql);
    td_text_cut_suffix(&sql, "\n");
    if (figure->drawing) td_buffer_add_string(out, "<details><summary>Rows</summary>");
    if (rc == SQLITE_ROW)
        rc = write_table(db, row, figure->drawing != NULL, out, rows);
    else
        add_element(out, "<p class=\"none\">", td_text_of(figure->if_none), "</p>\n");
    if (figure->drawing) td_buffer_add_string(out, "</details>");
    add_element(out, "<details><summary>SQL</summary><pre class=\"sql\">", sql,
                "</pre></details></figure>\n");
    return td_done(rc);
}

int td_figure_write(td_db *db, const td_figure *figure, const td_blank *blanks, td_buffer *out,
                    int64_t *rows) {
    td_buffer sql = {0};
    td_fill(&sql, figure->sql, blanks);
    int rc = td_buffer_string(&sql) ? write_figure(db, figure, td_buffer_text(&sql), out, rows)
                                    : SQLITE_NOMEM;
    td_buffer_free(&sql);
    return rc;
}
