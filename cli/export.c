/* trenddb export and trenddb data2db, which both write files for other tools. */
#include "cli/export.h"

#include "cli/print.h"

static const td_flag export_flags[] = {
    {"output", TD_WORD, "PATH", .help = "the file to write; for a summary, a folder too",
     .alias = "o"},
    {"format", TD_WORD, "F", .help = "summary: csv or json"},
    {"table", TD_WORD, "NAME", .help = "summary: only this table"},
    {"ranks", TD_WORD, "0-7,16", .help = "all but trend-db: only these ranks"},
    {"steps", TD_WORD, "10-20", .help = "all but trend-db: only these steps"},
    {"by", TD_WORD, "TIME", .help = "flame: host (the default) or device"},
    {"replace", TD_SWITCH, .help = "trend-db: overwrite the file if it exists"},
    {0},
};

static const td_flag data2db_flags[] = {
    {"data", TD_WORD, "DIR", .help = "the folder of a dump, or of monitor v1 output"},
    {"db", TD_WORD, "DIR", .help = "where to write dump_data.trend.db and monitor_data.trend.db"},
    {"format", TD_WORD, "F", .help = "auto (the default), dump or monitor"},
    {"mapping", TD_WORD, "FILE", .help = "rename targets by a JSON object of old and new text"},
    {"micro_step", TD_TRUTH, "BOOL", .help = "true (the default) makes each micro-step a step"},
    {"process_num", TD_NUMBER, "N", .help = "how many threads parse"},
    {0},
};

int td_write_files(td_session *session, const td_arguments *arguments, const char *sql,
                   const char *first, const char *second) {
    cJSON *result = NULL;
    int status = td_session_call(session, sql, first, second, arguments->options, &result);
    if (!result) return status;

    td_print_warnings(stderr, result);
    if (arguments->wants_json)
        status = td_print_json(result);
    else
        td_print_files(result);
    cJSON_Delete(result);
    return status;
}

static int write_files(const td_arguments *arguments, const char *database, const char *sql,
                       const char *first, const char *second) {
    td_session session;
    int status = td_session_open(&session, database, database ? TD_READ : TD_NO_FILE);
    if (status == TD_EXIT_DONE) status = td_write_files(&session, arguments, sql, first, second);
    td_session_close(&session);
    return status;
}

static int run_export(td_arguments *arguments) {
    if (!td_require_flag(arguments, "output")) return TD_EXIT_USAGE;
    return write_files(arguments, td_operand(arguments, 1), "SELECT trend_export(?1, ?2, ?3)",
                       td_operand(arguments, 0), td_operand(arguments, 2));
}

static int run_data2db(td_arguments *arguments) {
    if (!td_require_flag(arguments, "data") || !td_require_flag(arguments, "db"))
        return TD_EXIT_USAGE;
    return write_files(arguments, NULL, "SELECT trend_data2db(?1, ?2, ?3, ?4)",
                       td_operand(arguments, 0), td_operand(arguments, 1));
}

const td_command td_export_command = {
    .name = "export",
    .synopsis = "summary|timeline|flame|trend-db DB -o PATH",
    .purpose = "Writes the profiles' tables, trace or folded stacks, or a Trend Analyzer's file.",
    .flags = export_flags,
    .least_operands = 2,
    .most_operands = 2,
    .run = run_export,
};

const td_command td_data2db_command = {
    .name = "data2db",
    .synopsis = "--data DIR --db DIR",
    .purpose = "Writes the same files as msprobe data2db.",
    .flags = data2db_flags,
    .run = run_data2db,
};
