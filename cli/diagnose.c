/* trenddb diagnose */
#include "cli/print.h"
#include "cli/session.h"

enum { MOST_FINDINGS = 20 };

static void print_place(const cJSON *finding, const char *name) {
    if (cJSON_IsNumber(cJSON_GetObjectItemCaseSensitive(finding, name)))
        printf(", %s %lld", name, td_number_in(finding, name));
}

static void print_indented(const char *text) {
    fputs("  ", stdout);
    td_print_text(stdout, text);
}

static void print_finding(const cJSON *finding) {
    printf("%s: %s", td_string_in(finding, "severity"), td_string_in(finding, "kind"));
    print_place(finding, "rank");
    print_place(finding, "step");
    putchar('\n');
    print_indented(td_string_in(finding, "message"));
    putchar('\n');
    print_indented(td_string_in(finding, "query"));
    puts(";");
}

static void print_findings(const cJSON *findings) {
    int count = cJSON_GetArraySize(findings);
    if (count == 0) puts("Nothing was found.");
    for (int i = 0; i < count && i < MOST_FINDINGS; i++) {
        if (i > 0) putchar('\n');
        print_finding(cJSON_GetArrayItem(findings, i));
    }
    if (count > MOST_FINDINGS) printf("\nand %d more; --json lists all\n", count - MOST_FINDINGS);
}

static int run(td_arguments *arguments) {
    td_session session;
    cJSON *findings = NULL;
    int status = td_session_open(&session, td_operand(arguments, 0), TD_READ);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_findings(?3)", NULL, NULL,
                                 arguments->options, &findings);
    td_session_close(&session);
    if (findings && arguments->wants_json)
        status = td_print_json(findings);
    else if (findings)
        print_findings(findings);
    cJSON_Delete(findings);
    return status;
}

const td_command td_diagnose_command = {
    .name = "diagnose",
    .synopsis = "DB",
    .purpose = "Tells what is wrong with a run: NaN, spikes, odd and slow ranks, missing data.",
    .flags = (const td_flag[]){{"save", TD_SWITCH, .help = "keep them in the table findings"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
