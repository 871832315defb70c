/* trenddb info */
#include "cli/print.h"
#include "cli/session.h"

static void print_missing(const cJSON *info) {
    enum { MOST_LINES = 20 };
    const cJSON *missing = cJSON_GetObjectItemCaseSensitive(info, "missing");
    int count = cJSON_GetArraySize(missing);
    if (count > 0) putchar('\n');
    for (int i = 0; i < count && i < MOST_LINES; i++) {
        const cJSON *gap = cJSON_GetArrayItem(missing, i);
        const char *metric = td_string_in(gap, "metric");
        fputs("missing: ", stdout);
        td_print_text(stdout, *metric ? metric : td_string_in(gap, "kind"));
        printf(" of rank %lld, steps %s\n", td_number_in(gap, "rank"), td_string_in(gap, "steps"));
    }
    if (count > MOST_LINES) printf("and %d more gaps\n", count - MOST_LINES);
}

static void print_info(const char *path, const cJSON *info) {
    long long rows = td_number_in(info, "rows");
    td_print_text(stdout, path);
    printf(": %lld row%s, format %lld\n", rows, td_plural(rows), td_number_in(info, "format"));
    td_print_table(cJSON_GetObjectItemCaseSensitive(info, "data"));
    td_print_table(cJSON_GetObjectItemCaseSensitive(info, "metrics"));
    td_print_table(cJSON_GetObjectItemCaseSensitive(info, "files"));
    print_missing(info);
    if (cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(info, "warnings")) > 0) putchar('\n');
    td_print_warnings(stdout, info);
}

static int run(td_arguments *arguments) {
    td_session session;
    cJSON *info = NULL;
    int status = td_session_open(&session, td_operand(arguments, 0), TD_READ);
    if (status == TD_EXIT_DONE)
        status =
            td_session_call(&session, "SELECT trend_info()", NULL, NULL, arguments->options, &info);
    td_session_close(&session);
    if (info && arguments->wants_json)
        status = td_print_json(info);
    else if (info)
        print_info(td_operand(arguments, 0), info);
    cJSON_Delete(info);
    return status;
}

const td_command td_info_command = {
    .name = "info",
    .synopsis = "DB",
    .purpose = "Tells what a database holds, what is missing, and the warnings of its loads.",
    .flags = (const td_flag[]){{0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
