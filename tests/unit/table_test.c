#include "loaders/read/csv/table.h"
#include "tests/unit/support.h"

static bool is_header(td_text head) {
    return td_header_has(head, "step");
}

/* Writes "name=step " for each row. The column name is optional, and a step must be digits. */
static void read_steps(const char *path, td_buffer *out) {
    td_error err;
    td_table table;
    int step = TD_NO_COLUMN;
    int rc = td_table_open(&table, path, is_header, NULL, &err);
    if (rc == SQLITE_OK) rc = td_table_require(&table, "step", &step);
    while (rc == SQLITE_OK && (rc = td_table_next(&table)) == SQLITE_ROW) {
        td_text cell = td_table_cell(&table, step);
        rc = td_text_is_digits(cell) ? SQLITE_OK : td_table_reject(&table, step, "a step");
        if (rc != SQLITE_OK) break;
        td_buffer_add(out, td_table_cell(&table, td_table_find(&table, "name")));
        unit_printf(out, "=%.*s ", TD_QUOTE(cell));
    }
    unit_outcome(out, rc, &err);
    td_table_close(&table);
}

TEST(columns_are_found_by_name_whatever_their_order_case_and_spaces) {
    static const unit_reading cases[] = {
        {"name,step\na,1\nb,2\n", "a=1 b=2 end"},
        {" STEP ,norm,\"Name\"\r\n 1\t,0.5, é \r\n", "é=1 end"},
        {"\"norm\", \"name\", \"step\"\n0.5, \"a\", \"1\"\n", "a=1 end"},
        {"step\n1\n", "=1 end"},
        {",,step\nx,y,1\n", "=1 end"},
        {"name,step\n", "end"},
        {"name,step\na,1", "a=1 end"},
    };
    CHECK_READINGS(read_steps, cases);
}

TEST(empty_rows_and_spare_commas_are_passed_over) {
    static const unit_reading cases[] = {
        {",\nname,step\n , \na,1\n,,,\n", "a=1 end"},
        {"name,step,\na,1,\nb,2\nc,3,, \n", "a=1 b=2 c=3 end"},
        {"step,name\n1,\n", "=1 end"},
    };
    CHECK_READINGS(read_steps, cases);
}

TEST(misshapen_tables_are_damaged) {
    static const unit_reading cases[] = {
        {"name,step\na\nb,2\n", "damaged at 10: line 2: 1 cells, but the header has 2"},
        {"name,step\na,1,x\n", "damaged at 10: line 2: 3 cells, but the header has 2"},
        {"step,name,Step\n", "damaged at 0: line 1: two columns are called \"Step\""},
        {"name,norm\n", "damaged at 0: line 1: the header has no column \"step\""},
        {"name|step\n",
         "damaged at 0: line 1: expected column names with commas, semicolons or tabs "
         "between, not \"name|step\""},
        {"a,1,2\nname,step,norm\n", "damaged at 0: line 1: the header has no column \"step\""},
        {"title\r\n\r\nname;step\r\na;x\r\n",
         "damaged at 20: line 4: column \"step\" holds \"x\", which is not a step"},
        {"step,name\nx,a",
         "damaged at 10: line 2: column \"step\" holds \"x\", which is not a step"},
    };
    CHECK_READINGS(read_steps, cases);
}

TEST(table_that_stops_before_its_last_cell_is_cut) {
    static const unit_reading cases[] = {
        {"", "cut at 0"},
        {"\n\n", "cut at 2"},
        {"name,st", "cut at 7"},
        {"name,step\na,1\nb", "a=1 cut at 15"},
        {"step,name\n1,a\n2,", "a=1 cut at 16"},
        {"name,step\na,1\nb,-", "a=1 cut at 17"},
    };
    CHECK_READINGS(read_steps, cases);
}

TEST(column_names_outlive_the_window_they_were_read_from) {
    td_buffer text = {0};
    td_buffer_add_string(&text, "name,step\n");
    unit_repeat(&text, ",\n", WINDOW);
    td_buffer_add_string(&text, "a,1\n");
    CHECK_READING(read_steps, td_buffer_text(&text), "a=1 end");
    td_buffer_free(&text);
}
