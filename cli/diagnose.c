/* trenddb diagnose */
#include "cli/print.h"
#include "cli/session.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_FINDINGS = 20 };

typedef enum gravity { INFO, WARNING, ERROR, NEVER } gravity;

/* The search across ranks reads on from a page of each rank, step after step. */
static const char large_cache_sql[] = "PRAGMA cache_size = -32768";

static const char checks_sql[] =
    "SELECT json_group_array(json_object('name', name, 'is_checked', is_checked, 'needs', needs))"
    " FROM trend_checks(json_remove(?3, '$.save'))";

static gravity gravity_of(const char *severity) {
    if (strcmp(severity, "error") == 0) return ERROR;
    return strcmp(severity, "warning") == 0 ? WARNING : INFO;
}

/* The gravest finding comes first. */
static gravity gravest(const cJSON *findings) {
    return gravity_of(td_string_in(cJSON_GetArrayItem(findings, 0), "severity"));
}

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
    for (int i = 0; i < count && i < MOST_FINDINGS; i++) {
        if (i > 0) putchar('\n');
        print_finding(cJSON_GetArrayItem(findings, i));
    }
    if (count > MOST_FINDINGS) printf("\nand %d more; --json lists all\n", count - MOST_FINDINGS);
}

static void print_checks(const cJSON *checks, bool are_checked, const char *heading) {
    const cJSON *check = NULL;
    cJSON_ArrayForEach (check, checks) {
        if ((td_number_in(check, "is_checked") != 0) != are_checked) continue;
        if (heading) printf("\n%s\n", heading);
        heading = NULL;
        printf("  %s", td_string_in(check, "name"));
        if (!are_checked) printf(": it takes %s", td_string_in(check, "needs"));
        putchar('\n');
    }
}

/* A clean result is worth only as much as what was checked. */
static int print_clean_result(td_session *session, const td_arguments *arguments,
                              const cJSON *findings) {
    cJSON *checks = NULL;
    int status = td_session_call(session, checks_sql, NULL, NULL, arguments->options, &checks);
    if (status != TD_EXIT_DONE) return status;
    puts(cJSON_GetArraySize(findings) == 0 ? "Nothing was found."
                                           : "\nThere is no error or warning.");
    print_checks(checks, true, "Checked:");
    print_checks(checks, false, "Not checked:");
    cJSON_Delete(checks);
    return TD_EXIT_DONE;
}

static int diagnose(td_session *session, const td_arguments *arguments, gravity fails_on) {
    cJSON *findings = NULL;
    int status = td_session_execute(session, large_cache_sql, NULL);
    if (status == TD_EXIT_DONE)
        status = td_session_call(session, "SELECT trend_findings(?3)", NULL, NULL,
                                 arguments->options, &findings);
    if (status != TD_EXIT_DONE) return status;
    if (arguments->wants_json) {
        status = td_print_json(findings);
    } else {
        print_findings(findings);
        if (gravest(findings) == INFO) status = print_clean_result(session, arguments, findings);
    }
    if (status == TD_EXIT_DONE && gravest(findings) >= fails_on) status = TD_EXIT_FOUND;
    cJSON_Delete(findings);
    return status;
}

/* Whether `path` is a folder or a file to load. Whatever is wrong with it is told on opening. */
static bool needs_loading(const char *path) {
    static const char magic[] = "SQLite format 3";
    struct stat status;
    if (stat(path, &status) != 0) return false;
    if (!S_ISREG(status.st_mode)) return S_ISDIR(status.st_mode);
    char head[sizeof magic] = {0};
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    size_t size = fread(head, 1, sizeof head, file);
    (void)fclose(file); /* it was only read */
    return size > 0 && memcmp(head, magic, sizeof magic) != 0;
}

static int load(td_session *session, const td_arguments *arguments, bool *has_refused) {
    cJSON *summary = NULL;
    int status = td_session_call(session, "SELECT trend_load(?1, ?3, ?4)", td_operand(arguments, 0),
                                 NULL, arguments->options, &summary);
    *has_refused = td_number_in(summary, "refused") > 0;
    cJSON_Delete(summary);
    return status;
}

/* The flag is the command's own, and no option of a SQL function. */
static bool take_fail_on(td_arguments *arguments, gravity *fails_on) {
    cJSON *word = cJSON_DetachItemFromObjectCaseSensitive(arguments->options, "fail-on");
    *fails_on = word ? gravity_of(word->valuestring) : NEVER;
    cJSON_Delete(word);
    return *fails_on != INFO;
}

static int run(td_arguments *arguments) {
    const char *path = td_operand(arguments, 0);
    gravity fails_on;
    if (!take_fail_on(arguments, &fails_on))
        return td_complain(TD_EXIT_USAGE, "--fail-on takes warning or error");
    bool loads = needs_loading(path);
    if (loads && cJSON_HasObjectItem(arguments->options, "save"))
        return td_complain(TD_EXIT_USAGE, "--save needs a database; load %s into one first", path);

    td_session session;
    bool has_refused = false;
    int status = td_session_open(&session, loads ? NULL : path, loads ? TD_SCRATCH : TD_READ);
    if (status == TD_EXIT_DONE && loads) status = load(&session, arguments, &has_refused);
    if (status == TD_EXIT_DONE) status = diagnose(&session, arguments, fails_on);
    td_session_close(&session);
    return status == TD_EXIT_DONE && has_refused ? TD_EXIT_REFUSED : status;
}

static const td_flag flags[] = {
    {"save", TD_SWITCH, .help = "keep them in the table findings"},
    {"ranks", TD_WORD, "0-7,16", .help = "only these ranks"},
    {"steps", TD_WORD, "10-20", .help = "only these steps"},
    {"fail-on", TD_WORD, "SEVERITY",
     .help = "warning or error: exit with 4 on a finding that grave"},
    {0},
};

const td_command td_diagnose_command = {
    .name = "diagnose",
    .synopsis = "DB|PATH",
    .purpose = "Tells what is wrong with a run: NaN, spikes, odd and slow ranks, missing data.",
    .flags = flags,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
