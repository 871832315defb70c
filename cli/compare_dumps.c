/* Shows the comparison of two dumps. */
#include "cli/compare_kinds.h"

#include "cli/print.h"

enum { MOST_OTHER_RANKS = 4 };

static void print_counts(const cJSON *result) {
    long long dumps = td_number_in(result, "dumps"), matched = td_number_in(result, "matched");
    long long warnings = td_number_in(result, "warning"), errors = td_number_in(result, "error");
    printf("Compared %lld item%s in %lld pair%s of dumps (%s mode, %s pairing).\n", matched,
           td_plural(matched), dumps, td_plural(dumps), td_string_in(result, "mode"),
           td_string_in(result, "pairing"));
    printf("%lld pass, %lld warning%s, %lld error%s, %lld unchecked.\n",
           td_number_in(result, "pass"), warnings, td_plural(warnings), errors, td_plural(errors),
           td_number_in(result, "unchecked"));
}

static void print_setup_difference(const cJSON *difference) {
    long long others = td_number_in(difference, "count") - 1;
    printf("  %s: ", td_string_in(difference, "kind"));
    td_print_text(stdout, td_string_in(difference, "target"));
    fputs(" against ", stdout);
    td_print_text(stdout, td_string_in(difference, "golden"));
    fputs(" at ", stdout);
    td_print_text(stdout, td_string_in(difference, "name"));
    if (*td_string_in(difference, "module")) fputs(" in ", stdout);
    td_print_text(stdout, td_string_in(difference, "module"));
    if (others > 0) printf(", and %lld more like it", others);
    putchar('\n');
}

static void print_setup(const cJSON *result) {
    const cJSON *setup = cJSON_GetObjectItemCaseSensitive(result, "setup"), *difference = NULL;
    long long more = td_number_in(result, "more_setup");
    if (cJSON_GetArraySize(setup) == 0) return;
    puts("The set-up differs (target against golden):");
    cJSON_ArrayForEach (difference, setup)
        print_setup_difference(difference);
    if (more > 0) printf("  and in %lld more item%s\n", more, td_plural(more));
    putchar('\n');
}

static void print_calls(const cJSON *unpaired, const char *adjective) {
    const cJSON *names = cJSON_GetObjectItemCaseSensitive(unpaired, "first_calls"), *name = NULL;
    long long calls = td_number_in(unpaired, "calls");
    printf("; %lld %s call%s: ", calls, adjective, td_plural(calls));
    cJSON_ArrayForEach (name, names) {
        if (name != names->child) fputs(", ", stdout);
        td_print_text(stdout, name->valuestring);
    }
    if (calls > cJSON_GetArraySize(names)) fputs(", ...", stdout);
}

static void print_unpaired(const cJSON *result, const char *run, const char *items_key,
                           const char *adjective) {
    const cJSON *unpaired = cJSON_GetObjectItemCaseSensitive(result, adjective);
    long long items = td_number_in(result, items_key), dumps = td_number_in(unpaired, "dumps");
    if (items == 0) return;
    printf("Only in the %s: %lld item%s", run, items, td_plural(items));
    if (dumps > 0) printf("; %lld whole dump%s", dumps, td_plural(dumps));
    if (td_number_in(unpaired, "calls") > 0) print_calls(unpaired, adjective);
    putchar('\n');
}

static void print_place(const cJSON *divergence) {
    printf("rank %lld, step %lld, ", td_number_in(divergence, "rank"),
           td_number_in(divergence, "step"));
    td_print_text(stdout, td_string_in(divergence, "op"));
    printf(" (%s)\n", td_string_in(divergence, "cause"));
}

static void print_detail(const cJSON *divergence, const char *key) {
    if (!*td_string_in(divergence, key)) return;
    printf("  %s: ", key);
    td_print_text(stdout, td_string_in(divergence, key));
    putchar('\n');
}

static void print_divergences(const cJSON *divergences) {
    const cJSON *origin = divergences->child;
    fputs("\nFirst divergence: ", stdout);
    print_place(origin);
    print_detail(origin, "reason");
    print_detail(origin, "module");
    print_detail(origin, "source");
    int shown = 0, others = cJSON_GetArraySize(divergences) - 1;
    for (const cJSON *other = origin->next; other && shown < MOST_OTHER_RANKS;
         other = other->next, shown++) {
        fputs("Also on ", stdout);
        print_place(other);
    }
    if (others > shown)
        printf("And on %d more rank%s.\n", others - shown, td_plural(others - shown));
}

static long long unpaired_calls(const cJSON *result, const char *side) {
    return td_number_in(cJSON_GetObjectItemCaseSensitive(result, side), "calls");
}

static void print_mapping_advice(const cJSON *result) {
    if (cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(result, "mappings_assumed")))
        puts("The frameworks differ, so -am and -cm were switched on.");
    if (cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(result, "frameworks_differ")) &&
        unpaired_calls(result, "extra") > 0 && unpaired_calls(result, "missing") > 0)
        puts(
            "To pair more calls between the frameworks, use -am, -cm and -lm, with mapping files.");
}

/* Says what keeps "no divergence" from meaning that the runs are the same. */
static void print_agreement(const cJSON *result) {
    long long calls = td_number_in(result, "calls");
    long long errors = td_number_in(result, "error");
    if (errors > 0)
        printf("\nThe runs differ in %lld input%s, to no effect that the dumps show", errors,
               td_plural(errors));
    else
        fputs("\nNo divergence", stdout);
    if (unpaired_calls(result, "extra") + unpaired_calls(result, "missing") > calls)
        printf(", but only %lld call%s could be paired", calls, td_plural(calls));
    puts(".");
    if (cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(result, "warnings")) > 0)
        puts("Some tensor files could not be read.");
    if (!*td_string_in(result, "first_error")) return;
    fputs("The first is ", stdout);
    td_print_text(stdout, td_string_in(result, "first_error"));
    putchar('\n');
}

void td_print_dump_comparison(const cJSON *result) {
    const cJSON *divergences = cJSON_GetObjectItemCaseSensitive(result, "divergences");
    print_setup(result);
    print_counts(result);
    print_unpaired(result, "target", "target_only", "extra");
    print_unpaired(result, "golden", "golden_only", "missing");
    print_mapping_advice(result);
    if (cJSON_GetArraySize(divergences) > 0)
        print_divergences(divergences);
    else if (!*td_string_in(result, "failure"))
        print_agreement(result);
    td_print_files(result);
}
