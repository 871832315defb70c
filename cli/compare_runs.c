/* Prints the comparison of two logs or two monitor runs. */
#include "cli/compare_kinds.h"
#include "cli/print.h"

#include <string.h>

enum { MOST_SHOWN = 5 };

static const cJSON *member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static void print_name(const cJSON *series) {
    if (strcmp(td_string_in(series, "metric"), "curve") != 0) {
        td_print_text(stdout, td_string_in(series, "metric"));
        fputs(" of ", stdout);
    }
    td_print_text(stdout, td_string_in(series, "target"));
    printf(" on rank %lld", td_number_in(series, "rank"));
}

static void print_value(const char *before, const cJSON *value) {
    if (cJSON_IsNumber(value))
        printf("%s%.6g", before, value->valuedouble);
    else
        printf("%snot finite", before);
}

static void print_coverage(const cJSON *result) {
    long long unpaired = td_number_in(result, "unpaired");
    printf("Compared %lld series, in steps %lld to %lld.", td_number_in(result, "paired"),
           td_number_in(result, "first_step"), td_number_in(result, "last_step"));
    if (unpaired > 0) printf(" The golden run lacks %lld more of the target's.", unpaired);
    putchar('\n');
}

/* A run that died early, or lost a rank, must not look equal to the other. */
static void print_extents(const cJSON *result) {
    long long target = td_number_in(result, "target_ranks");
    long long golden = td_number_in(result, "golden_ranks");
    if (target != golden)
        printf("Their numbers of ranks differ: %lld, against the golden run's %lld.\n", target,
               golden);
    target = td_number_in(result, "target_last_step");
    golden = td_number_in(result, "golden_last_step");
    if (target != golden)
        printf("The target ends at step %lld, and the golden run at step %lld.\n", target, golden);
}

static void print_loss(const cJSON *loss) {
    if (!member(loss, "first_difference") || !member(loss, "max_error")) return;
    td_print_text(stdout, td_string_in(loss, "target"));
    printf(" first differs at step %lld. Its mean error is %.4g, or %.3g%%, and its largest %.4g, "
           "at step %lld.\n",
           td_number_in(loss, "first_difference"), cJSON_GetNumberValue(member(loss, "mean_error")),
           100 * cJSON_GetNumberValue(member(loss, "mean_relative_error")),
           cJSON_GetNumberValue(member(loss, "max_error")), td_number_in(loss, "max_error_step"));
}

static void print_partings(const cJSON *result) {
    const cJSON *partings = member(result, "divergences");
    const cJSON *first = partings->child;
    printf("\nThey part at step %lld", td_number_in(first, "step"));
    if (member(first, "layer")) fputs(", first in ", stdout);
    td_print_text(stdout, td_string_in(first, "layer"));
    puts(".");
    int shown = 0;
    for (const cJSON *series = first; series && shown < MOST_SHOWN;
         series = series->next, shown++) {
        printf("  step %lld: ", td_number_in(series, "step"));
        print_name(series);
        print_value(" is ", member(series, "value"));
        print_value(", against ", member(series, "golden_value"));
        printf(": %s\n", td_string_in(series, "reason"));
    }
    long long more = td_number_in(result, "parted") - shown;
    if (more > 0) printf("  and %lld more; trend_run_divergence lists them\n", more);
}

void td_print_run_comparison(const cJSON *result) {
    print_coverage(result);
    print_extents(result);
    const cJSON *first = member(result, "first_to_differ");
    if (!first) {
        puts("All the values that were compared are equal.");
        return;
    }
    printf("They first differ at step %lld, in ", td_number_in(first, "first_difference"));
    print_name(first);
    puts(".");
    const cJSON *loss = NULL;
    cJSON_ArrayForEach (loss, member(result, "losses"))
        print_loss(loss);
    if (td_number_in(result, "parted") > 0)
        print_partings(result);
    else
        puts("They do not part beyond their noise.");
}
