#include "cli/print.h"

#include <string.h>

enum { MOST_COLUMNS = 16, MOST_LINES = 20 };

long long td_number_in(const cJSON *object, const char *name) {
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNumber(member) ? (long long)member->valuedouble : 0;
}

const char *td_string_in(const cJSON *object, const char *name) {
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsString(member) ? member->valuestring : "";
}

const char *td_plural(long long count) {
    return count == 1 ? "" : "s";
}

int td_print_json(const cJSON *result) {
    char *text = cJSON_PrintUnformatted(result);
    if (!text) return td_out_of_memory();
    td_print_json_text(text);
    putchar('\n');
    cJSON_free(text);
    return TD_EXIT_DONE;
}

typedef char number_text[24];

static const char *cell_text(const cJSON *cell, number_text room) {
    if (cJSON_IsString(cell)) return cell->valuestring;
    if (!cJSON_IsNumber(cell)) return "-";
    snprintf(room, sizeof(number_text), "%.0f", cell->valuedouble);
    return room;
}

/* Numbers stand to the right, and text to the left. */
static void print_line(const cJSON *row, const int widths[MOST_COLUMNS], bool as_header) {
    int column = 0;
    for (const cJSON *cell = row->child; cell && column < MOST_COLUMNS; cell = cell->next) {
        number_text room;
        const char *text = as_header ? cell->string : cell_text(cell, room);
        int padding = widths[column++] - (int)strlen(text);
        if (cJSON_IsNumber(cell)) printf("%*s", padding, "");
        td_print_text(stdout, text);
        if (cell->next) printf("%*s  ", cJSON_IsNumber(cell) ? 0 : padding, "");
    }
    putchar('\n');
}

static void widen(int widths[MOST_COLUMNS], const cJSON *row) {
    int column = 0;
    for (const cJSON *cell = row->child; cell && column < MOST_COLUMNS; cell = cell->next) {
        number_text room;
        size_t text = strlen(cell_text(cell, room));
        size_t name = strlen(cell->string);
        int width = (int)(text > name ? text : name);
        if (width > widths[column]) widths[column] = width;
        column++;
    }
}

void td_print_table(const cJSON *rows) {
    int widths[MOST_COLUMNS] = {0};
    if (!rows || !rows->child) return;
    for (const cJSON *row = rows->child; row; row = row->next)
        widen(widths, row);
    putchar('\n');
    print_line(rows->child, widths, true);
    for (const cJSON *row = rows->child; row; row = row->next)
        print_line(row, widths, false);
}

void td_print_files(const cJSON *result) {
    const cJSON *file = NULL;
    cJSON_ArrayForEach (file, cJSON_GetObjectItemCaseSensitive(result, "files")) {
        long long rows = td_number_in(file, "rows");
        printf("Wrote %lld row%s to ", rows, td_plural(rows));
        td_print_text(stdout, td_string_in(file, "path"));
        putchar('\n');
    }
}

void td_print_warnings(FILE *stream, const cJSON *result) {
    long long unshown = td_number_in(result, "more_warnings");
    int lines = 0;
    const cJSON *warning = NULL;
    cJSON_ArrayForEach (warning, cJSON_GetObjectItemCaseSensitive(result, "warnings")) {
        bool is_refusal = strcmp(td_string_in(warning, "kind"), "refused") == 0;
        if (!is_refusal && ++lines > MOST_LINES) {
            unshown++;
            continue;
        }
        fputs(is_refusal ? "refused: " : "warning: ", stream);
        td_print_text(stream, td_string_in(warning, "message"));
        long long count = td_number_in(warning, "count");
        if (count > 1) fprintf(stream, " (and %lld more like it)", count - 1);
        fputc('\n', stream);
    }
    if (unshown > 0) fprintf(stream, "and %lld more warning%s\n", unshown, td_plural(unshown));
}

int td_print_load_summary(const td_arguments *arguments, const cJSON *summary, const char *verb,
                          const char *const *counts) {
    td_print_warnings(stderr, summary);
    if (arguments->wants_json) return td_print_json(summary);
    long long rows = td_number_in(summary, "rows");
    long long files = td_number_in(summary, *counts);
    long long events = td_number_in(summary, "events");
    long long checks = td_number_in(summary, "checks");
    long long records = td_number_in(summary, "records");
    printf("%s %lld row%s", verb, rows, td_plural(rows));
    if (events > 0)
        printf("%s %lld event%s", checks + records > 0 ? "," : " and", events, td_plural(events));
    if (checks > 0)
        printf("%s %lld check%s", records > 0 ? "," : " and", checks, td_plural(checks));
    if (records > 0) printf(" and %lld record%s", records, td_plural(records));
    printf(" from %lld file%s", files, td_plural(files));
    while (*++counts) {
        long long count = td_number_in(summary, *counts);
        if (count > 0) printf(", %lld %s", count, *counts);
    }
    puts(".");
    return TD_EXIT_DONE;
}
