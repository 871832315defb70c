/* trenddb remove */
#include "cli/print.h"
#include "cli/session.h"

static const td_flag flags[] = {
    {"ranks", TD_WORD, "0-7,16", .help = "remove these ranks"},
    {"steps", TD_WORD, "10-20", .help = "remove these steps"},
    {"source", TD_WORD, "PATH", .help = "remove what was loaded from this file or folder"},
    {0},
};

static int run(td_arguments *arguments) {
    static const char *const counts[] = {"files", "partly", NULL};
    td_session session;
    cJSON *summary = NULL;
    /* TD_WRITE would create the file. */
    int status = td_session_open(&session, td_operand(arguments, 0), TD_READ);
    session.is_writer = true;
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_remove(?3)", NULL, NULL,
                                 arguments->options, &summary);
    if (summary) status = td_print_load_summary(arguments, summary, "Removed", counts);
    cJSON_Delete(summary);
    td_session_close(&session);
    return status;
}

const td_command td_remove_command = {
    .name = "remove",
    .synopsis = "DB [--ranks R] [--steps S] [--source PATH]",
    .purpose = "Takes out what matches all the flags given, as if it had never been loaded.",
    .flags = flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
