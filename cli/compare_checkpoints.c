/* Shows the tensors that differ between two checkpoints. */
#include "cli/compare_kinds.h"
#include "cli/print.h"

#include <string.h>

enum { SHOWN = 20 };

static void print_difference(const cJSON *row) {
    const char *name = td_string_in(row, "name");
    const char *target = td_string_in(row, "target"), *golden = td_string_in(row, "golden");
    const cJSON *relative = cJSON_GetObjectItemCaseSensitive(row, "rel_err");
    const cJSON *largest = cJSON_GetObjectItemCaseSensitive(row, "max_abs_err");
    printf("  ");
    td_print_text(stdout, *name ? name : "the tensor");
    printf(": %s", td_string_in(row, "status"));
    if (cJSON_IsNumber(relative) && relative->valuedouble > 0)
        printf(", relative error %.3g", relative->valuedouble);
    if (cJSON_IsNumber(largest) && largest->valuedouble > 0)
        printf(", by up to %.3g", largest->valuedouble);
    printf(" (");
    td_print_text(stdout, *target ? target : golden);
    if (*target && *golden && strcmp(target, golden) != 0) {
        printf(" against ");
        td_print_text(stdout, golden);
    }
    printf(")\n");
}

void td_print_checkpoint_comparison(const cJSON *result) {
    const cJSON *rows = cJSON_GetObjectItemCaseSensitive(result, "differences");
    long long tensors = td_number_in(result, "tensors");
    int count = cJSON_GetArraySize(rows);
    printf("Compared %lld tensor%s: ", tensors, td_plural(tensors));
    if (count == 0)
        printf("none differs.\n");
    else
        printf("%d %s.\n", count, count == 1 ? "differs" : "differ, the worst first");
    for (int i = 0; i < count && i < SHOWN; i++)
        print_difference(cJSON_GetArrayItem(rows, i));
    if (count > SHOWN) printf("  and %d more, which --json lists.\n", count - SHOWN);
}
