/* Most rows come in series: of one rank and step, and with consecutive ids. A series takes a third
 * less time, as its rank and step are bound once and its ids are left to SQLite, which then appends
 * each row without searching for its id. */
#include "loaders/store/insert/facts.h"

#include "loaders/store/insert/bulk.h"

/* What a series leaves over goes in row by row, so a short one would not pay. */
enum { SHORTEST_SERIES = 100 };

typedef struct fact_table {
    td_db *db;
    const td_table_spec *spec;
    const td_facts *facts;
    int64_t source;
    bool has_ids; /* in its first column */
} fact_table;

typedef struct fact_run {
    const fact_table *table;
    size_t first_row;
    size_t first_column; /* of those that are bound for each row */
    bool is_series;
} fact_run;

static const td_cell *row_at(const fact_table *table, size_t row) {
    return &table->facts->cells[row * table->facts->width];
}

static int64_t integer_at(const fact_table *table, size_t row, size_t cell) {
    return row_at(table, row)[cell].field.integer;
}

static size_t column_count(const fact_table *table) {
    return table->facts->width - TD_FIRST_COLUMN_CELL;
}

static void bind_row(td_binder *binder, const void *rows, size_t index) {
    const fact_run *run = rows;
    const td_table_spec *spec = run->table->spec;
    const td_cell *row = row_at(run->table, run->first_row + index);
    if (spec->has_rank && !run->is_series) td_bind_int(binder, row[TD_RANK_CELL].field.integer);
    if (spec->has_step && !run->is_series) td_bind_int(binder, row[TD_STEP_CELL].field.integer);
    for (size_t column = run->first_column, end = column_count(run->table); column < end;
         column++) {
        const td_field *field = &row[TD_FIRST_COLUMN_CELL + column].field;
        if (field->text.data)
            td_bind_text(binder, field->text);
        else if (spec->columns[column].is_real && field->integer != TD_NO_INT)
            td_bind_double(binder, td_real_of(field->integer));
        else
            td_bind_int(binder, field->integer);
    }
}

static int insert_run(const fact_table *table, size_t first, size_t end, bool is_series) {
    if (first == end) return SQLITE_OK;
    const td_table_spec *spec = table->spec;
    const td_cell *row = row_at(table, first);
    fact_run run = {table, first, .first_column = is_series && table->has_ids, is_series};
    td_field shared[3];
    td_bulk bulk = {spec->name, .bind = bind_row, .rows = &run, .shared.fields = shared};
    if (spec->has_source) {
        td_bulk_column(&bulk, "source_id");
        shared[bulk.shared.count++] = td_int(table->source);
    }
    if (spec->has_rank) {
        td_bulk_column(&bulk, "rank");
        if (is_series) shared[bulk.shared.count++] = row[TD_RANK_CELL].field;
    }
    if (spec->has_step) {
        td_bulk_column(&bulk, "step");
        if (is_series) shared[bulk.shared.count++] = row[TD_STEP_CELL].field;
    }
    for (size_t column = run.first_column; column < column_count(table); column++)
        td_bulk_column(&bulk, spec->columns[column].name);
    return td_bulk_insert(table->db, &bulk, end - first);
}

static int insert_series(const fact_table *table, size_t first, size_t end) {
    int rc = insert_run(table, first, end, true);
    if (rc != SQLITE_OK || !table->has_ids) return rc;
    int64_t last_id = integer_at(table, end - 1, TD_FIRST_COLUMN_CELL);
    if (sqlite3_last_insert_rowid(table->db->handle) == last_id) return SQLITE_OK;
    return td_fail(table->db->err, SQLITE_CONSTRAINT,
                   "the table %s has rows that belong to no profile; delete them, or load into a "
                   "new database",
                   table->spec->name);
}

static bool continues_series(const fact_table *table, size_t row) {
    return integer_at(table, row, TD_RANK_CELL) == integer_at(table, row - 1, TD_RANK_CELL) &&
           integer_at(table, row, TD_STEP_CELL) == integer_at(table, row - 1, TD_STEP_CELL) &&
           (!table->has_ids || integer_at(table, row, TD_FIRST_COLUMN_CELL) ==
                                   integer_at(table, row - 1, TD_FIRST_COLUMN_CELL) + 1);
}

int td_facts_insert(td_db *db, const td_table_spec *spec, const td_facts *facts, int64_t source) {
    fact_table table = {db, spec, facts, source, spec->role == TD_BY_EVENT};
    size_t count = facts->count / facts->width;
    size_t inserted = 0;
    int rc = SQLITE_OK;
    for (size_t leader = 0, end; rc == SQLITE_OK && leader < count; leader = end) {
        end = leader + 1;
        while (end < count && continues_series(&table, end))
            end++;
        if (end - leader < SHORTEST_SERIES) continue;
        rc = insert_run(&table, inserted, leader + 1, false);
        if (rc == SQLITE_OK) rc = insert_series(&table, leader + 1, end);
        inserted = end;
    }
    return rc == SQLITE_OK ? insert_run(&table, inserted, count, false) : rc;
}
