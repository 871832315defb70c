/* trenddb report */
#include "cli/arguments.h"

static int run(td_arguments *arguments) {
    (void)arguments;
    return td_complain(TD_EXIT_FAILED, "report is not built yet");
}

const td_command td_report_command = {
    .name = "report",
    .synopsis = "",
    .purpose = "Not built yet.",
    .flags = (const td_flag[]){{0}},
    .run = run,
};
