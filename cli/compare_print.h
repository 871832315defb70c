/* Shows the result of trend_comparison. */
#ifndef TD_CLI_COMPARE_PRINT_H
#define TD_CLI_COMPARE_PRINT_H
#include <cjson/cJSON.h>

void td_print_comparison(const cJSON *result);

#endif
