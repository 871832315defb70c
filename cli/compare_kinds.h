/* The printers of trend_compare_paths' result, one for each `kind`. Each has a file of its own and
 * a row in the table of compare.c, which prints the warnings and the failure for all of them. */
#ifndef TD_CLI_COMPARE_KINDS_H
#define TD_CLI_COMPARE_KINDS_H
#include <cjson/cJSON.h>

void td_print_checkpoint_comparison(const cJSON *result);
void td_print_dump_comparison(const cJSON *result);
void td_print_run_comparison(const cJSON *result);
void td_print_profile_comparison(const cJSON *result);

#endif
