/* The flags of `msprobe compare` that trenddb spells otherwise, or has no use for. */
#ifndef TD_CLI_COMPARE_MSPROBE_H
#define TD_CLI_COMPARE_MSPROBE_H
#include "cli/arguments.h"

/* Turns them into trenddb's options, or complains and says what to use. Returns an exit status. */
int td_translate_msprobe_flags(cJSON *options);

#endif
