/* trenddb merge */
#include "cli/print.h"
#include "cli/session.h"

#include <limits.h>

static const td_flag flags[] = {
    {"replace", TD_SWITCH, .help = "let a shard overwrite what another run or version holds"},
    {0},
};

static int run(td_arguments *arguments) {
    static const char *const counts[] = {"merged", "unchanged", "outdated", NULL};
    if (!td_add_more_paths(arguments)) return td_out_of_memory();
    td_session session;
    cJSON *summary = NULL;
    int status = td_session_open(&session, td_operand(arguments, 0), TD_WRITE);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_merge(?1, ?3, ?4)",
                                 td_operand(arguments, 1), NULL, arguments->options, &summary);
    if (summary) status = td_print_load_summary(arguments, summary, "Merged", counts);
    cJSON_Delete(summary);
    td_session_close(&session);
    return status;
}

const td_command td_merge_command = {
    .name = "merge",
    .synopsis = "DB SHARD...",
    .purpose = "Joins databases that hold parts of one run, as if all had been loaded at once.",
    .flags = flags,
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = run,
};
