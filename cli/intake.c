#include "cli/intake.h"

#include "cli/print.h"

bool td_add_more_paths(td_arguments *arguments) {
    cJSON *more = cJSON_AddArrayToObject(arguments->options, "more_paths");
    while (more && td_operand(arguments, 2))
        cJSON_AddItemToArray(more, cJSON_DetachItemFromArray(arguments->operands, 2));
    return more != NULL;
}

int td_print_intake(const td_arguments *arguments, const cJSON *summary, const char *verb,
                    const char *const *counts) {
    td_print_warnings(stderr, summary);
    if (arguments->wants_json) return td_print_json(summary);
    long long rows = td_number_in(summary, "rows");
    long long files = td_number_in(summary, *counts);
    long long events = td_number_in(summary, "events");
    long long checks = td_number_in(summary, "checks");
    printf("%s %lld row%s", verb, rows, td_plural(rows));
    if (events > 0) printf("%s %lld event%s", checks > 0 ? "," : " and", events, td_plural(events));
    if (checks > 0) printf(" and %lld check%s", checks, td_plural(checks));
    printf(" from %lld file%s", files, td_plural(files));
    while (*++counts) {
        long long count = td_number_in(summary, *counts);
        if (count > 0) printf(", %lld %s", count, *counts);
    }
    puts(".");
    return TD_EXIT_DONE;
}
