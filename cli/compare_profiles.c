/* Prints the comparison of two profiles. */
#include "cli/compare_kinds.h"
#include "cli/print.h"

#include <string.h>

enum { MOST_SHOWN = 5 };

static const double NS_IN_MS = 1e6;

static const struct {
    const char *kind, *title;
} sections[] = {
    {"step", "Each step"}, {"kernel", "Kernels"},    {"comm", "Collectives"},
    {"copy", "Copies"},    {"op", "Host operators"},
};

static double real_in(const cJSON *row, const char *name) {
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(row, name));
}

static void print_row(const cJSON *row) {
    const char *change = td_string_in(row, "change");
    printf("  %10.3f %10.3f %+10.3f  ", real_in(row, "target_ns") / NS_IN_MS,
           real_in(row, "golden_ns") / NS_IN_MS, real_in(row, "delta_ns") / NS_IN_MS);
    td_print_text(stdout, td_string_in(row, "name"));
    if (strcmp(change, "count") == 0)
        printf(": %.4g calls, against %.4g", real_in(row, "target_count"),
               real_in(row, "golden_count"));
    else if (strcmp(change, "shapes") == 0)
        fputs(": other shapes", stdout);
    else if (strcmp(change, "speed") == 0)
        fputs(real_in(row, "delta_ns") > 0 ? ": slower" : ": faster", stdout);
    else if (*change)
        printf(": %s", change);
    putchar('\n');
}

void td_print_profile_comparison(const cJSON *result) {
    printf("  %10s %10s %10s  in ms, for one step of one rank\n", "target", "golden", "change");
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        int shown = 0;
        const cJSON *row = NULL;
        cJSON_ArrayForEach (row, cJSON_GetObjectItemCaseSensitive(result, "changes")) {
            const char *kind = td_string_in(row, "kind");
            bool matters = strcmp(kind, "step") == 0 || *td_string_in(row, "change");
            if (strcmp(kind, sections[i].kind) != 0 || !matters || shown == MOST_SHOWN) continue;
            if (shown++ == 0) printf("%s:\n", sections[i].title);
            print_row(row);
        }
    }
}
