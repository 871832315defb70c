/* trenddb msprof */
#include "cli/arguments.h"

static int run(td_arguments *arguments) {
    (void)arguments;
    return td_complain(TD_EXIT_FAILED, "msprof is not built yet");
}

const td_command td_msprof_command = {
    .name = "msprof",
    .synopsis = "",
    .purpose = "Not built yet.",
    .flags = (const td_flag[]){{0}},
    .run = run,
};
