/* trenddb msprof */
#include "cli/print.h"
#include "cli/session.h"

#include <string.h>

enum { MOST_COLUMNS = 16, NUMBER_BYTES = 32, COMMAND_BYTES = 64 };

static const td_flag flags[] = {
    {"collection-dir", TD_WORD, "DIR", .help = "a PROF_* folder, or a parent of several",
     .alias = "dir"},
    {"cluster", TD_SWITCH, .help = "import: also list the ranks and steps of all collections"},
    {"id", TD_NUMBER, "RANK", .help = "query: only this rank"},
    {"data-type", TD_NUMBER, "N",
     .help = "query: 0 cluster, 1 steps, 6 communication, 7 its matrix"},
    {"model-id", TD_NUMBER, "N", .help = "the model of --iteration-id; 4294967295 for steps"},
    {"iteration-id", TD_NUMBER, "N",
     .help = "query, export summary, export timeline: only this one"},
    {"iteration-count", TD_NUMBER, "N", .help = "export: so many iterations from there, 1 to 5"},
    {"format", TD_WORD, "F", .help = "export summary: csv (the default) or json"},
    {"reports", TD_WORD, "FILE", .help = "export timeline: JSON that switches lanes off",
     .alias = "reports"},
    {"rule", TD_WORD, "R,R", .help = "analyze: communication, communication_matrix", .alias = "r"},
    {"type", TD_WORD, "T", .help = "analyze: text (the default) or db"},
    {"clear", TD_SWITCH, .help = "export, analyze: keep no database in the folder's sqlite/"},
    {0},
};

static const char *text_of(const cJSON *cell, bool is_header, char room[NUMBER_BYTES]) {
    if (is_header) return cell->string;
    if (cJSON_IsString(cell)) return cell->valuestring;
    snprintf(room, NUMBER_BYTES, "%.15g", cell->valuedouble);
    return room;
}

static void widen(size_t widths[MOST_COLUMNS], const cJSON *row, bool is_header) {
    char room[NUMBER_BYTES];
    int column = 0;
    for (const cJSON *cell = row->child; cell && column < MOST_COLUMNS;
         cell = cell->next, column++) {
        size_t width = strlen(text_of(cell, is_header, room));
        if (width > widths[column]) widths[column] = width;
    }
}

static void print_line(const size_t widths[MOST_COLUMNS], const cJSON *row, bool is_header) {
    char room[NUMBER_BYTES];
    int column = 0;
    for (const cJSON *cell = row->child; cell && column < MOST_COLUMNS;
         cell = cell->next, column++) {
        const char *text = text_of(cell, is_header, room);
        td_print_text(stdout, text);
        printf("%*s\t", (int)(widths[column] - strlen(text)), "");
    }
    puts("\n");
}

/* As msprof does: each cell is padded and ends with a tab, and a blank line follows each row. */
static void print_rows(const cJSON *rows) {
    size_t widths[MOST_COLUMNS] = {0};
    if (!rows || !rows->child) return;
    widen(widths, rows->child, true);
    for (const cJSON *row = rows->child; row; row = row->next)
        widen(widths, row, false);
    print_line(widths, rows->child, true);
    for (const cJSON *row = rows->child; row; row = row->next)
        print_line(widths, row, false);
}

static int report(const td_arguments *arguments, const cJSON *result) {
    td_print_warnings(stderr, result);
    if (arguments->wants_json) return td_print_json(result);
    print_rows(cJSON_GetObjectItemCaseSensitive(result, "rows"));
    td_print_files(result);
    return TD_EXIT_DONE;
}

static int run(td_arguments *arguments) {
    char command[COMMAND_BYTES];
    const char *kind = td_operand(arguments, 1);
    snprintf(command, sizeof command, "%s%s%s", td_operand(arguments, 0), kind ? " " : "",
             kind ? kind : "");
    if (!td_require_flag(arguments, "collection-dir")) return TD_EXIT_USAGE;

    td_session session;
    cJSON *result = NULL;
    int status = td_session_open(&session, NULL, TD_NO_FILE);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_msprof(?1, ?2, ?3, ?4)", command,
                                 td_operand(arguments, kind ? 2 : 1), arguments->options, &result);
    td_session_close(&session);
    if (result) status = report(arguments, result);
    if (status == TD_EXIT_DONE && td_number_in(result, "refused") > 0) status = TD_EXIT_REFUSED;
    cJSON_Delete(result);
    return status;
}

const td_command td_msprof_command = {
    .name = "msprof",
    .synopsis = "import|query|analyze|export summary|timeline|db -dir DIR",
    .purpose = "Does what msprof's commands do, for raw or exported collections.",
    .flags = flags,
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
