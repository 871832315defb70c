#include "loaders/read/lenient/header.h"

enum { SEARCHED_BYTES = 8 << 10, SEARCHED_LINES = 30 };

static const char separators[] = ",;\t";

/* The first lines of a file that are not empty. */
typedef struct lines {
    td_text rest;
    int count;
} lines;

static lines lines_of(td_text head) {
    if (head.size > SEARCHED_BYTES) head.size = SEARCHED_BYTES;
    return (lines){head, 0};
}

static bool next_line(lines *from, td_text *line) {
    while (from->rest.size > 0 && from->count < SEARCHED_LINES) {
        const char *end = td_text_end(from->rest);
        td_text up_to_feed = td_text_take_first(&from->rest, '\n');
        *line = td_text_take_first(&up_to_feed, '\r');
        if (up_to_feed.size > 0) from->rest = td_text_between(up_to_feed.data, end);
        if (line->size == 0) continue;
        from->count++;
        return true;
    }
    return false;
}

static int lower_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Without the spaces and underscores that it begins with. */
static td_text skip_gap(td_text text) {
    while (td_text_cut_prefix(&text, " ") || td_text_cut_prefix(&text, "_") ||
           td_text_cut_prefix(&text, "\u00A0") || td_text_cut_prefix(&text, "\u3000"))
        continue;
    return text;
}

bool td_header_name_is(td_text cell, td_text name) {
    for (;;) {
        cell = skip_gap(cell);
        name = skip_gap(name);
        if (cell.size == 0 || name.size == 0) return cell.size == name.size;
        if (lower_case(cell.data[0]) != lower_case(name.data[0])) return false;
        cell = (td_text){cell.data + 1, cell.size - 1};
        name = (td_text){name.data + 1, name.size - 1};
    }
}

static size_t count_of(td_text line, char c) {
    size_t count = 0;
    for (td_text_take_first(&line, c); line.data; td_text_take_first(&line, c))
        count++;
    return count;
}

static char separator_of(td_text line) {
    char best = ',';
    for (const char *other = separators + 1; *other; other++) {
        size_t count = count_of(line, *other);
        if (count > 0 && count > count_of(line, best)) best = *other;
    }
    return best;
}

char td_header_separator(td_text head) {
    lines first = lines_of(head);
    td_text line;
    if (!next_line(&first, &line)) return ',';
    return separator_of(line);
}

static bool has_cell(td_text line, char separator, td_text name) {
    while (line.data) {
        td_text cell = td_text_trim(td_text_take_first(&line, separator));
        if (td_text_cut_prefix(&cell, "\"")) td_text_cut_suffix(&cell, "\"");
        if (td_header_name_is(td_text_trim(cell), name)) return true;
    }
    return false;
}

static bool has_cells(td_text line, td_text names) {
    char separator = separator_of(line);
    while (names.data)
        if (!has_cell(line, separator, td_text_take_first(&names, ','))) return false;
    return true;
}

bool td_header_has(td_text head, const char *names) {
    td_text line;
    for (lines first = lines_of(head); next_line(&first, &line);)
        if (has_cells(line, td_text_of(names))) return true;
    return false;
}

/* The cells that hold text. Unless `is_spaced`, a comma before a space is prose, not a separator.
 */
static size_t count_filled(td_text line, char separator, bool is_spaced) {
    size_t filled = 0;
    bool is_quoted = false, is_empty = true;
    for (const char *at = line.data, *end = td_text_end(line); at < end; at++) {
        is_quoted ^= *at == '"';
        bool is_prose = !is_spaced && *at == ',' && at + 1 < end && at[1] == ' ';
        if (*at == separator && !is_quoted && !is_prose) {
            is_empty = true;
        } else if (is_empty && *at != ' ' && *at != '\t' && *at != '"') {
            is_empty = false;
            filled++;
        }
    }
    return filled;
}

/* A title fills few cells. A line that fills most is a row, and must not be dropped. */
static bool has_row(td_text above, td_text header) {
    char separator = separator_of(header);
    size_t width = count_of(header, separator) + 1;
    td_text line;
    for (lines first = lines_of(above); next_line(&first, &line);) {
        if (count_of(line, separator) + 1 < width) continue;
        size_t filled = count_filled(line, separator, td_text_has(header, ", "));
        if (filled > 2 && filled > width / 2) return true;
    }
    return false;
}

td_text td_header_find(td_text head, td_header_test *is_header) {
    td_text line;
    for (lines first = lines_of(head); next_line(&first, &line);)
        if (is_header(line))
            return has_row(td_text_between(head.data, line.data), line) ? head : line;
    return head;
}
