#include "loaders/merge/copy.h"

#include "loaders/base/thread.h"

#include <stdlib.h>

enum { BATCH_ROWS = 2048, BATCH_TEXT_BYTES = 1 << 20 };

typedef struct cell {
    int type, size;
    union {
        int64_t integer;
        double real;
        size_t offset; /* in the batch's texts */
    };
} cell;

typedef struct column {
    const char *name;
    td_table_id refers_to;
    bool has_dictionary; /* its ids are translated one by one; the query does the others */
    int64_t usual;       /* its default; TD_NO_INT for NULL */
    bool is_steady;      /* long runs of rows have the same value in it */
} column;

typedef struct layout {
    column columns[TD_BULK_COLUMNS];
    int width;
    td_arena names;
    sqlite3_stmt *query;
} layout;

typedef struct batch {
    const layout *layout;
    cell *cells;
    size_t rows, capacity;
    td_buffer texts;
    uint64_t needed; /* a bit for each column in which some row is not as usual */
    int rc;          /* of reading it: SQLITE_ROW if more may follow */
} batch;

static bool is_left_out(const td_copy *copy, td_text name) {
    for (size_t i = 0; i < copy->left_out.count; i++)
        if (td_text_is(name, copy->left_out.items[i])) return true;
    return false;
}

static int add_column(td_ids *ids, layout *table, const td_copy *copy, sqlite3_stmt *row) {
    static const char *const steady[] = {"rank", "step", "source_id", NULL};
    td_text name;
    int rc = td_column_text(row, 0, &name);
    if (rc != SQLITE_OK || is_left_out(copy, name)) return rc;
    const td_column_spec *spec = td_column_find(&td_tables[copy->table], name.data);
    if (spec && spec->format > ids->format) return SQLITE_OK;
    if (table->width == TD_BULK_COLUMNS - 1) return SQLITE_TOOBIG;
    if (!td_arena_keep(&table->names, &name)) return SQLITE_NOMEM;
    td_table_id refers_to = spec ? spec->refers_to : TD_NO_TABLE;
    table->columns[table->width++] = (column){
        .name = name.data,
        .refers_to = refers_to,
        .has_dictionary = td_writer_dictionary(ids->writer, refers_to) != NULL,
        .usual = td_column_int(row, 1),
        .is_steady = td_text_is_among(name, steady),
    };
    return SQLITE_OK;
}

static int find_columns(td_ids *ids, const td_copy *copy, layout *table) {
    td_db *db = ids->writer->db;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, "SELECT name, dflt_value FROM pragma_table_info(?1, 'main')",
                         TD_TUPLE(td_str(td_tables[copy->table].name)), &row);
    while (rc == SQLITE_ROW && (rc = add_column(ids, table, copy, row)) == SQLITE_OK)
        rc = td_db_next(db, row);
    return td_done(rc);
}

static int prepare_query(td_db *shard, const td_copy *copy, layout *table) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (int i = 0; i < table->width; i++) {
        const column *each = &table->columns[i];
        sqlite3_str_appendall(sql, i == 0 ? "SELECT " : ", ");
        if (strcmp(each->name, "source_id") == 0)
            sqlite3_str_appendall(sql, "t.new_id");
        else
            sqlite3_str_appendf(sql, "r.\"%w\"%s", each->name,
                                each->refers_to == TD_TABLE_EVENTS ? " + t.shift" : "");
    }
    sqlite3_str_appendall(sql, " FROM ");
    sqlite3_str_appendf(sql, copy->from, td_tables[copy->table].name);
    char *text = sqlite3_str_finish(sql);
    int rc = text ? td_db_prepare(shard, text, &table->query) : SQLITE_NOMEM;
    sqlite3_free(text);
    return rc;
}

/* Returns whether the value is one other than `usual`. */
static bool read_cell(sqlite3_value *value, int64_t usual, cell *out, td_buffer *texts) {
    switch (out->type = sqlite3_value_type(value)) {
    case SQLITE_NULL:
        return usual != TD_NO_INT;
    case SQLITE_INTEGER:
        out->integer = sqlite3_value_int64(value);
        return out->integer != usual;
    case SQLITE_FLOAT:
        out->real = sqlite3_value_double(value);
        return true;
    default: {
        const void *bytes = sqlite3_value_blob(value);
        out->size = sqlite3_value_bytes(value);
        out->offset = texts->size;
        if (bytes) td_buffer_add_bytes(texts, bytes, (size_t)out->size);
        texts->failed |= !bytes && out->size > 0;
        return true;
    }
    }
}

/* May run on a thread, so it touches only the batch and the shard's connection. */
static void *read_batch(void *context) {
    batch *into = context;
    const layout *table = into->layout;
    cell *next = into->cells;
    into->rows = into->texts.size = into->needed = 0;
    while (into->rows < into->capacity && into->texts.size < BATCH_TEXT_BYTES &&
           (into->rc = sqlite3_step(table->query)) == SQLITE_ROW) {
        for (int i = 0; i < table->width; i++)
            into->needed |= (uint64_t)read_cell(sqlite3_column_value(table->query, i),
                                                table->columns[i].usual, next++, &into->texts)
                            << i;
        into->rows++;
    }
    if (into->texts.failed) into->rc = SQLITE_NOMEM;
    return NULL;
}

static td_key key_of(const cell *row) {
    return (td_key){row[0].integer, row[1].integer, row[2].integer, row[3].integer};
}

static int translate_row(td_ids *ids, const td_copy *copy, const layout *table, cell *row) {
    td_key theirs = copy->visit ? key_of(row) : (td_key){0};
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < table->width; i++)
        if (table->columns[i].has_dictionary && row[i].type == SQLITE_INTEGER)
            rc =
                td_ids_translate(ids, table->columns[i].refers_to, row[i].integer, &row[i].integer);
    if (rc != SQLITE_OK || !copy->visit) return rc;

    td_key ours = key_of(row);
    rc = copy->visit(copy->context, &theirs, &ours);
    row[2].integer = ours.target;
    return rc;
}

static int translate_batch(td_ids *ids, const td_copy *copy, batch *rows) {
    int rc = rows->rc == SQLITE_ROW ? SQLITE_OK : td_db_check(ids->shard, td_done(rows->rc));
    for (size_t i = 0; rc == SQLITE_OK && i < rows->rows; i++)
        rc = translate_row(ids, copy, rows->layout, &rows->cells[i * (size_t)rows->layout->width]);
    return rc;
}

static void bind_row(td_binder *binder, const void *context, size_t index) {
    const batch *rows = context;
    const cell *row = &rows->cells[index * (size_t)rows->layout->width];
    for (uint64_t left = rows->needed; left; left &= left - 1) {
        const cell *each = &row[__builtin_ctzll(left)];
        if (each->type == SQLITE_INTEGER)
            td_bind_int(binder, each->integer);
        else if (each->type == SQLITE_FLOAT)
            td_bind_double(binder, each->real);
        else if (each->type == SQLITE_NULL)
            td_bind_null(binder);
        else
            td_bind_text(binder, (td_text){td_buffer_text(&rows->texts).data + each->offset,
                                           (size_t)each->size});
    }
}

static bool is_same_in_all(const batch *rows, int index) {
    const cell *first = &rows->cells[index];
    for (size_t i = 0; i < rows->rows; i++) {
        const cell *each = first + i * (size_t)rows->layout->width;
        if (each->type != SQLITE_INTEGER || each->integer != first->integer) return false;
    }
    return true;
}

/* Takes the columns that need only be bound once a statement out of those that rows bind. */
static void share_columns(batch *rows, td_bulk *bulk, td_field *values) {
    bulk->shared = (td_tuple){values, 0};
    for (int i = 0; i < rows->layout->width; i++) {
        if (!rows->layout->columns[i].is_steady || !is_same_in_all(rows, i)) continue;
        td_bulk_column(bulk, rows->layout->columns[i].name);
        values[bulk->shared.count++] = td_int(rows->cells[i].integer);
        rows->needed &= ~((uint64_t)1 << i);
    }
}

/* -1 if the column is not copied. */
static int column_index(const layout *table, const char *name) {
    int index = table->width - 1;
    while (index >= 0 && strcmp(table->columns[index].name, name) != 0)
        index--;
    return index;
}

static int64_t number_in(const cell *each) {
    if (each->type == SQLITE_FLOAT) return td_real_bits(each->real);
    return each->type == SQLITE_INTEGER ? each->integer : TD_NO_INT;
}

static int show_batch(const td_copy *copy, const batch *rows, bool may_be_dropped) {
    int indexes[TD_MOST_WATCHED];
    int count = 0;
    for (; count < TD_MOST_WATCHED && copy->watched[count]; count++)
        indexes[count] = column_index(rows->layout, copy->watched[count]);
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < rows->rows; i++) {
        const cell *row = &rows->cells[i * (size_t)rows->layout->width];
        int64_t values[TD_MOST_WATCHED];
        for (int each = 0; each < count; each++)
            values[each] = indexes[each] < 0 ? TD_NO_INT : number_in(&row[indexes[each]]);
        rc = copy->see(copy->context, values, may_be_dropped);
    }
    return rc;
}

static int insert_batch(td_db *db, td_copy *copy, batch *rows) {
    if (rows->rows == 0) return SQLITE_OK;
    td_field shared[TD_BULK_COLUMNS];
    td_bulk bulk = {td_tables[copy->table].name, .bind = bind_row, .rows = rows,
                    .first_wins = copy->first_wins};
    share_columns(rows, &bulk, shared);
    for (uint64_t left = rows->needed; left; left &= left - 1)
        td_bulk_column(&bulk, rows->layout->columns[__builtin_ctzll(left)].name);
    int64_t changes_before = sqlite3_total_changes64(db->handle);
    int rc = td_bulk_insert(db, &bulk, rows->rows);
    int64_t inserted = sqlite3_total_changes64(db->handle) - changes_before;
    copy->rows += (int64_t)rows->rows;
    copy->has_dropped |= inserted != (int64_t)rows->rows;
    if (rc != SQLITE_OK || !copy->see || inserted == 0) return rc;
    return show_batch(copy, rows, inserted != (int64_t)rows->rows);
}

/* Ids are turned between reads, because that may need the shard's connection. */
static int copy_batches(td_ids *ids, td_copy *copy, batch *current, batch *next) {
    read_batch(current);
    for (;;) {
        int rc = translate_batch(ids, copy, current);
        if (rc != SQLITE_OK) return rc;
        if (current->rc == SQLITE_DONE) return insert_batch(ids->writer->db, copy, current);

        pthread_t reader;
        bool has_reader = !copy->is_stepwise && td_threads_start(&reader, 1, read_batch, next) == 1;
        if (!has_reader) read_batch(next);
        rc = insert_batch(ids->writer->db, copy, current);
        if (has_reader) (void)pthread_join(reader, NULL); /* it can fail only by misuse */
        if (rc != SQLITE_OK) return rc;

        batch *done = current;
        current = next;
        next = done;
    }
}

static int copy_table(td_ids *ids, td_copy *copy, const layout *table) {
    size_t capacity = copy->is_stepwise ? 1 : BATCH_ROWS;
    size_t bytes = capacity * TD_BULK_COLUMNS * sizeof(cell);
    batch first = {table, malloc(bytes), .capacity = capacity};
    batch second = {table, malloc(bytes), .capacity = capacity};
    int rc = first.cells && second.cells ? copy_batches(ids, copy, &first, &second) : SQLITE_NOMEM;
    free(first.cells);
    free(second.cells);
    td_buffer_free(&first.texts);
    td_buffer_free(&second.texts);
    return rc;
}

int td_copy_rows(td_ids *ids, td_copy *copy) {
    layout table = {0};
    int rc = find_columns(ids, copy, &table);
    if (rc == SQLITE_OK) rc = prepare_query(ids->shard, copy, &table);
    if (rc == SQLITE_OK) rc = copy_table(ids, copy, &table);
    td_arena_free(&table.names);
    return rc;
}
