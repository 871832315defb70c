/* trenddb merge */
#include "cli/arguments.h"

static int run(td_arguments *arguments) {
    (void)arguments;
    return td_complain(TD_EXIT_FAILED, "merge is not built yet");
}

const td_command td_merge_command = {
    .name = "merge",
    .synopsis = "",
    .purpose = "Not built yet.",
    .flags = (const td_flag[]){{0}},
    .run = run,
};
