#include "loaders/read/csv/csv.h"

#include "loaders/base/buffer.h"
#include "loaders/read/scan.h"

#include <stdlib.h>

enum { MOST_CELLS = 10000, NEEDS_MORE = SQLITE_NOTFOUND };

/* One try at a record. Nothing in the window is changed until the record is known to be whole. */
typedef struct record {
    td_stops stops; /* separators and quotes */
    char separator;
    const char *at, *end;
    int64_t line_breaks; /* inside quotes */
    bool has_quotes, has_inner_quotes, has_odd_bytes;
} record;

int td_csv_open(td_csv *csv, const char *path, td_meter *meter, td_error *err) {
    *csv = (td_csv){.err = err, .next_line = 1, .separator = ','};
    return td_input_open(&csv->input, path, meter, err);
}

void td_csv_close(td_csv *csv) {
    td_input_close(&csv->input);
    free(csv->cells);
    csv->cells = NULL;
}

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

void td_csv_skip_to(td_csv *csv, const char *place) {
    for (; csv->input.at < place; csv->input.at++)
        csv->next_line += ends_line(csv->input.at);
}

static bool ends_cell(const record *scan, const char *at) {
    return *at == scan->separator || *at == '\n' || *at == '\r' || at == scan->end;
}

static inline const char *next_stop(record *scan) {
    return td_stops_next(&scan->stops, scan->separator, '"');
}

static inline void scan_bare(record *scan) {
    while (!ends_cell(scan, scan->at = next_stop(scan)))
        scan->has_odd_bytes = true;
}

/* False if the window ends inside the quotes. */
static inline bool scan_quoted(record *scan) {
    scan->has_quotes = true;
    next_stop(scan);
    for (const char *at; (at = next_stop(scan)) < scan->end;) {
        if (*at == '"') {
            next_stop(scan); /* a second quote, or what should end the cell */
            scan->at = at + 1;
            if (at[1] != '"') return true;
            scan->has_inner_quotes = true;
        } else if (*at != scan->separator) {
            scan->has_odd_bytes = true;
            scan->line_breaks += ends_line(at);
        }
    }
    return false;
}

static inline int scan_cells(td_csv *csv, record *scan) {
    for (csv->count = 0;; scan->at++) {
        const char *start = scan->at;
        if (*start != '"')
            scan_bare(scan);
        else if (!scan_quoted(scan))
            return NEEDS_MORE;
        else if (!ends_cell(scan, scan->at))
            return td_csv_reject(csv, "text follows the closing quote of cell %zu", csv->count + 1);

        if (csv->count == MOST_CELLS) return td_csv_reject(csv, "over %d cells", MOST_CELLS);
        if (!TD_RESERVE(csv->cells, csv->capacity, csv->count + 1)) return SQLITE_NOMEM;
        csv->cells[csv->count++] = td_text_between(start, scan->at);
        if (*scan->at != scan->separator) break;
    }
    bool may_go_on = !csv->input.is_last || csv->input.is_cut;
    return scan->at == scan->end && may_go_on ? NEEDS_MORE : SQLITE_OK;
}

static int check_bytes(td_csv *csv, td_text line) {
    size_t sound = td_text_utf8_prefix(line);
    if (memchr(line.data, '\0', line.size))
        return td_csv_reject(csv, "%s", "a NUL byte is no text; " TD_ENCODING_ADVICE);
    if (sound == line.size) return SQLITE_OK;
    bool is_cut_inside_character = csv->lacks_line_end && line.size - sound < 4;
    if (is_cut_inside_character) return td_input_more(&csv->input, csv->err);
    return td_csv_reject(csv, "byte 0x%02X is not UTF-8; " TD_ENCODING_ADVICE,
                         (unsigned char)line.data[sound]);
}

static void halve_quotes(td_csv *csv, td_text *cell) {
    char *start = csv->input.data + (cell->data - csv->input.data);
    char *out = start;
    for (const char *at = start; at < td_text_end(*cell); at += *at == '"' ? 2 : 1)
        *out++ = *at;
    *cell = td_text_between(start, out);
}

static void unquote_cells(td_csv *csv, bool has_inner_quotes) {
    for (td_text *cell = csv->cells; cell < csv->cells + csv->count; cell++) {
        if (cell->data[0] != '"') continue;
        *cell = (td_text){cell->data + 1, cell->size - 2};
        if (has_inner_quotes) halve_quotes(csv, cell);
    }
}

static int read_record(td_csv *csv) {
    td_input *input = &csv->input;
    for (; *input->at == '\n' || *input->at == '\r'; input->at++) {
        if (input->at + 1 == input->end && !input->is_last)
            return NEEDS_MORE; /* it may be half a CRLF */
        csv->next_line += ends_line(input->at);
    }
    if (input->at == input->end) return input->is_last && !input->is_cut ? SQLITE_DONE : NEEDS_MORE;

    csv->line = csv->next_line;
    csv->offset = td_input_offset(input, input->at);
    record scan = {td_stops_from(input->at, csv->separator, '"'), csv->separator, .at = input->at,
                   .end = input->end};
    int rc = scan_cells(csv, &scan);
    if (rc != SQLITE_OK) return rc;

    td_text line = td_text_between(input->at, scan.at);
    if (line.size > TD_LONGEST_TEXT)
        return td_csv_reject(csv, "it is longer than %d MB", TD_LONGEST_TEXT_MB);
    csv->lacks_line_end = scan.at == scan.end;
    if (scan.has_odd_bytes && (rc = check_bytes(csv, line)) != SQLITE_OK) return rc;
    if (scan.has_quotes) unquote_cells(csv, scan.has_inner_quotes);
    csv->next_line += scan.line_breaks;
    input->at += line.size;
    return SQLITE_ROW;
}

int td_csv_next(td_csv *csv) {
    int rc;
    while ((rc = read_record(csv)) == NEEDS_MORE) {
        bool is_inside_quotes = csv->input.is_last && !csv->input.is_cut;
        rc = td_input_more(&csv->input, csv->err);
        /* A stray quote must not pass for a cut, which would drop all the lines after it. */
        if (rc == TD_CUT && is_inside_quotes && ends_line(csv->input.end - 1))
            return td_csv_reject(csv, "the quote of cell %zu is never closed", csv->count + 1);
        if (rc != SQLITE_OK) break;
    }
    return rc;
}
