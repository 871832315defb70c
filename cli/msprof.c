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
    {"clear", TD_ON_OFF, .help = "export, analyze: keep no database in the folder's sqlite/"},
    {"export", TD_ON_OFF, .help = "--export=on: all three exports, or with --type=db only that"},
    {"parse", TD_ON_OFF, .help = "--parse=on: the same as import"},
    {"query", TD_ON_OFF, .help = "--query=on: the same as query"},
    {"analyze", TD_ON_OFF, .help = "--analyze=on: the same as analyze; both rules by default"},
    {"output", TD_WORD, "DIR", .help = "the folder, for those four"},
    {"summary-format", TD_WORD, "F", .help = "--export=on: csv (the default) or json"},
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

static int call(const td_arguments *arguments, const char *command, const char *folder,
                cJSON *options) {
    td_session session;
    cJSON *result = NULL;
    int status = td_session_open(&session, NULL, TD_NO_FILE);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_msprof(?1, ?2, ?3, ?4)", command, folder,
                                 options, &result);
    td_session_close(&session);
    if (result) status = report(arguments, result);
    if (status == TD_EXIT_DONE && td_number_in(result, "refused") > 0) status = TD_EXIT_REFUSED;
    cJSON_Delete(result);
    return status;
}

/* Removes an option, and says whether it was there. */
static bool take_option(cJSON *options, const char *name) {
    bool was_there = cJSON_HasObjectItem(options, name);
    cJSON_DeleteItemFromObjectCaseSensitive(options, name);
    return was_there;
}

/* Each export gets the options but for those that only the others take, which end with NULL. */
static int export_part(const td_arguments *arguments, const char *command,
                       const char *const *others) {
    cJSON *options = cJSON_Duplicate(arguments->options, true);
    if (!options) return td_out_of_memory();
    for (; *others; others++)
        take_option(options, *others);
    int status = call(arguments, command, td_operand(arguments, 0), options);
    cJSON_Delete(options);
    return status;
}

/* The summary comes last, so that --clear leaves nothing and the collection is loaded once. */
static int export_all(td_arguments *arguments) {
    static const struct {
        const char *command, *others[8];
    } parts[] = {
        {"export timeline", {"type", "format", "clear"}},
        {"export db",
         {"type", "format", "clear", "reports", "model-id", "iteration-id", "iteration-count"}},
        {"export summary", {"type", "reports"}},
    };
    cJSON *options = arguments->options;
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(options, "type"));
    if (type && strcmp(type, "db") == 0)
        return export_part(arguments, "export db", (const char *[]){"type", NULL});
    if (type && strcmp(type, "text") != 0)
        return td_complain(TD_EXIT_USAGE, "--type takes text or db");
    cJSON *format = cJSON_DetachItemFromObjectCaseSensitive(options, "summary-format");
    if (format && !cJSON_AddItemToObject(options, "format", format)) {
        cJSON_Delete(format);
        return td_out_of_memory();
    }

    int status = TD_EXIT_DONE;
    for (size_t i = 0;
         i < sizeof parts / sizeof *parts && (status == TD_EXIT_DONE || status == TD_EXIT_REFUSED);
         i++)
        status = export_part(arguments, parts[i].command, parts[i].others);
    return status;
}

/* The form of CANN's own program: msprof --export=on --output=DIR. */
static int run_by_switch(td_arguments *arguments) {
    cJSON *options = arguments->options;
    bool exports = take_option(options, "export");
    bool parses = take_option(options, "parse");
    bool queries = take_option(options, "query");
    bool analyzes = take_option(options, "analyze");
    if (exports + parses + queries + analyzes != 1)
        return td_complain(TD_EXIT_USAGE, "name a command, or give one of --export=on, --parse=on, "
                                          "--query=on and --analyze=on; see trenddb msprof --help");
    if (!td_require_flag(arguments, "output")) return TD_EXIT_USAGE;
    if (exports) return export_all(arguments);
    if (analyzes && !cJSON_HasObjectItem(options, "rule") &&
        !cJSON_AddStringToObject(options, "rule", "communication,communication_matrix"))
        return td_out_of_memory();
    const char *command = parses ? "import" : "query";
    return call(arguments, analyzes ? "analyze" : command, td_operand(arguments, 0), options);
}

static int run(td_arguments *arguments) {
    if (!td_operand(arguments, 0)) return run_by_switch(arguments);
    char command[COMMAND_BYTES];
    const char *kind = td_operand(arguments, 1);
    snprintf(command, sizeof command, "%s%s%s", td_operand(arguments, 0), kind ? " " : "",
             kind ? kind : "");
    if (!td_require_flag(arguments, "collection-dir")) return TD_EXIT_USAGE;
    return call(arguments, command, td_operand(arguments, kind ? 2 : 1), arguments->options);
}

const td_command td_msprof_command = {
    .name = "msprof",
    .synopsis = "import|query|analyze|export summary|timeline|db -dir DIR",
    .purpose = "Does what msprof's commands do, for raw or exported collections.",
    .flags = flags,
    .least_operands = 0,
    .most_operands = 2,
    .run = run,
};
