/* trenddb diagnose */
#include "cli/arguments.h"

static int run(td_arguments *arguments) {
    (void)arguments;
    return td_complain(TD_EXIT_FAILED, "diagnose is not built yet");
}

const td_command td_diagnose_command = {
    .name = "diagnose",
    .synopsis = "",
    .purpose = "Not built yet.",
    .flags = (const td_flag[]){{0}},
    .run = run,
};
