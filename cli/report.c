/* trenddb report */
#include "cli/export.h"

static const td_flag flags[] = {
    {"output", TD_WORD, "FILE", .help = "the page to write", .alias = "o"},
    {"golden", TD_WORD, "DB", .help = "also compare with this run"},
    {"comparison", TD_WORD, "JSON", .help = "trend_compare's options for that, such as mappings"},
    {"ranks", TD_WORD, "0-7,16", .help = "draw only these ranks"},
    {"steps", TD_WORD, "10-20", .help = "draw only these steps"},
    {"tensors", TD_WORDS, "PATTERN", .help = "also draw the tensors so named; may be repeated"},
    {"title", TD_WORD, "TEXT", .help = "the heading; by default, the name of the database"},
    {0},
};

/* The flag names a file, and the option of the same name its schema. */
static int attach_golden(td_session *session, cJSON *options) {
    cJSON *golden = cJSON_GetObjectItemCaseSensitive(options, "golden");
    if (!golden) return TD_EXIT_DONE;
    if (td_session_execute(session, "ATTACH ?1 AS golden", golden->valuestring) != TD_EXIT_DONE)
        return td_complain(TD_EXIT_FAILED, "%s: --golden takes a database that trenddb load made",
                           golden->valuestring);
    return cJSON_SetValuestring(golden, "golden") ? TD_EXIT_DONE : td_out_of_memory();
}

static int run(td_arguments *arguments) {
    if (!td_require_flag(arguments, "output")) return TD_EXIT_USAGE;
    td_session session;
    int status = td_session_open(&session, td_operand(arguments, 0), TD_READ);
    if (status == TD_EXIT_DONE) status = attach_golden(&session, arguments->options);
    if (status == TD_EXIT_DONE)
        status = td_write_files(&session, arguments, "SELECT trend_export(?1, ?2, ?3)", "report",
                                td_operand(arguments, 1));
    td_session_close(&session);
    return status;
}

const td_command td_report_command = {
    .name = "report",
    .synopsis = "DB -o FILE.html [--golden DB]",
    .purpose = "Draws the loss, findings, tensors and timings of a run as one HTML page.",
    .flags = flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
