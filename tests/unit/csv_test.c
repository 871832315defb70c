#include "loaders/read/csv/csv.h"
#include "tests/unit/support.h"

/* Writes "line:<cell><cell> " for each record. */
static void read_records(const char *path, td_buffer *out) {
    td_error err;
    td_csv csv;
    int rc = td_csv_open(&csv, path, NULL, &err);
    for (; rc == SQLITE_OK && (rc = td_csv_next(&csv)) == SQLITE_ROW; rc = SQLITE_OK) {
        unit_printf(out, "%lld:", (long long)csv.line);
        for (size_t i = 0; i < csv.count; i++) {
            td_buffer_add_char(out, '<');
            td_buffer_add(out, csv.cells[i]);
            td_buffer_add_char(out, '>');
        }
        td_buffer_add_string(out, csv.lacks_line_end ? "... " : " ");
    }
    unit_outcome(out, rc, &err);
    td_csv_close(&csv);
}

TEST(cells_are_split_and_unquoted) {
    static const unit_reading cases[] = {
        {"", "end"},
        {"a,b\r\n\r\n\nc\n", "1:<a><b> 4:<c> end"},
        {",a,,\n", "1:<><a><><> end"},
        {"\"[2, 7]\",\"\",\"\"\"\",\"a\"\"b\"\n", "1:<[2, 7]><><\"><a\"b> end"},
        {"\"a\r\nb\nc\",d\ne\n", "1:<a\r\nb\nc><d> 4:<e> end"},
        {"5\" disk, \"a\"\t,é\n", "1:<5\" disk>< \"a\"\t><é> end"},
        {"\xef\xbb\xbf\"a\"\n", "1:<a> end"},
        {"a\nb,", "1:<a> 2:<b><>... end"},
        {"\"a\"", "1:<a>... end"},
    };
    CHECK_READINGS(read_records, cases);
}

TEST(carriage_return_alone_ends_a_line_like_any_other) {
    static const unit_reading cases[] = {
        {"a\rb\r\rc\r", "1:<a> 2:<b> 4:<c> end"},
        {"\"a\rb\r", "damaged at 0: line 1: the quote of cell 1 is never closed"},
    };
    CHECK_READINGS(read_records, cases);
}

TEST(damage_is_named_with_its_line_and_offset) {
    static const unit_reading cases[] = {
        {"a\nb,\"c\"d\n", "1:<a> damaged at 2: line 2: text follows the closing quote of cell 2"},
        {"a\nb,\"c\nd\n", "1:<a> damaged at 2: line 2: the quote of cell 2 is never closed"},
        {"a\ncaf\xe9\n", "1:<a> damaged at 2: line 2: byte 0xE9 is not UTF-8; save the file as "
                         "UTF-8, or load it with the option encoding"},
        {"\"\xff\"\n", "damaged at 0: line 1: byte 0xFF is not UTF-8; save the file as UTF-8, or "
                       "load it with the option encoding"},
    };
    CHECK_READINGS(read_records, cases);
    CHECK_READING(read_records, (td_text)TD_LITERAL("a\0b\n"),
                  "damaged at 0: line 1: a NUL byte is no text; save the file as UTF-8, or load it "
                  "with the option encoding");
}

TEST(file_that_ends_inside_quotes_or_a_character_is_cut) {
    static const unit_reading cases[] = {
        {"a\n\"[2, ", "1:<a> cut at 7"},
        {"a\n\"b\"\"", "1:<a> cut at 6"},
        {"a\nb\xf0\x9f\x98", "1:<a> cut at 6"},
    };
    CHECK_READINGS(read_records, cases);
}

TEST(cut_gzip_stream_gives_only_lines_that_ended) {
    static const unit_reading cases[] = {
        {"a\n12", "1:<a> cut at 4"}, {"a\n", "1:<a> cut at 2"}, {"\"a\n", "cut at 3"}};
    td_buffer packed = {0};
    for (size_t i = 0; i < TD_COUNT(cases); i++, packed.size = 0) {
        unit_gzip(&packed, td_text_of(cases[i].contents));
        CHECK_READING(read_records, ((td_text){packed.data, packed.size - 1}), cases[i].account);
    }
    td_buffer_free(&packed);
}

TEST(records_and_lines_survive_the_end_of_a_window_at_every_alignment) {
    static const char sample[] = "12,\"a\"\"\"\"b\",😀\r\n\"c\r\nd\",,\"\"\r\n\r\n\"e\",345";
    td_buffer text = {0};
    td_buffer account = {0};
    for (size_t inside = 0; inside <= sizeof sample; inside++, text.size = account.size = 0) {
        size_t blank = WINDOW - inside;
        unit_repeat(&text, "\n", blank);
        td_buffer_add_string(&text, sample);
        unit_printf(&account, "%zu:<12><a\"\"b><😀> %zu:<c\r\nd><><> %zu:<e><345>... end", blank + 1,
                    blank + 2, blank + 5);
        CHECK_READING(read_records, td_buffer_text(&text), td_buffer_string(&account));
    }
    td_buffer_free(&text);
    td_buffer_free(&account);
}

/* Appends a cell to the file, quoted if it must be, and to the account of the file. Returns the
 * number of line breaks in it. */
static size_t write_cell(td_buffer *text, td_buffer *account, uint64_t *seed) {
    static const char *const pieces[] = {"0.125", "layers.0.mlp", " ", "\t", "€", ",", "\"", "\n"};
    enum { BARE_PIECES = 5 };
    bool is_quoted = unit_below(seed, 2);
    size_t line_breaks = 0;
    unit_repeat(text, "\"", is_quoted);
    td_buffer_add_char(account, '<');
    for (size_t left = unit_below(seed, 5); left > 0; left--) {
        const char *piece = pieces[unit_below(seed, is_quoted ? TD_COUNT(pieces) : BARE_PIECES)];
        unit_repeat(text, piece, *piece == '"' ? 2 : 1);
        td_buffer_add_string(account, piece);
        line_breaks += *piece == '\n';
    }
    unit_repeat(text, "\"", is_quoted);
    td_buffer_add_char(account, '>');
    return line_breaks;
}

TEST(random_records_are_read_as_they_were_written) {
    uint64_t seed = 1;
    td_buffer text = {0};
    td_buffer account = {0};
    for (size_t line = 1; text.size < 20 * WINDOW; line++) {
        unit_printf(&account, "%zu:", line);
        for (size_t left = 2 + unit_below(&seed, 20); left > 0; left--) {
            line += write_cell(&text, &account, &seed);
            if (left > 1) td_buffer_add_char(&text, ',');
        }
        td_buffer_add_string(&text, unit_below(&seed, 2) ? "\n" : "\r\n");
        td_buffer_add_char(&account, ' ');
    }
    td_buffer_add_string(&account, "end");
    CHECK_READING(read_records, td_buffer_text(&text), td_buffer_string(&account));
    td_buffer_free(&text);
    td_buffer_free(&account);
}

TEST(record_has_at_most_10000_cells) {
    td_buffer text = {0};
    td_buffer account = {0};
    unit_repeat(&text, ",", 9999);
    td_buffer_add_char(&text, '\n');
    unit_repeat(&text, ",", 10000);
    td_buffer_add_string(&account, "1:");
    unit_repeat(&account, "<>", 10000);
    td_buffer_add_string(&account, " damaged at 10000: line 2: over 10000 cells");
    CHECK_READING(read_records, td_buffer_text(&text), td_buffer_string(&account));
    td_buffer_free(&text);
    td_buffer_free(&account);
}
