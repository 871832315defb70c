/* trenddb compare */
#include "cli/child.h"
#include "cli/compare_print.h"
#include "cli/print.h"
#include "cli/session.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const td_flag flags[] = {
    {"target-path", TD_WORD, "PATH", .help = "instead of TARGET", .alias = "tp"},
    {"golden-path", TD_WORD, "PATH", .help = "instead of GOLDEN", .alias = "gp"},
    {"output", TD_WORD, "PATH", .help = "write msprobe's CSV to this file, or into this folder",
     .alias = "o"},
    {"save", TD_SWITCH, .help = "keep every row in the table `comparison` of TARGET"},
    {"ranks", TD_WORD, "0-7,16", .help = "only these ranks of the target"},
    {"steps", TD_WORD, "10-20", .help = "only these steps of the target"},
    {"pair-ranks", TD_WORD, "0:4,1:5", .help = "compare these ranks of target and golden instead"},
    {"pair-steps", TD_WORD, "0-9:100", .help = "compare these steps of target and golden instead"},
    {"mode", TD_WORD, "M", .help = "auto, statistics, checksum or tensor"},
    {"tolerance", TD_WORD, "T", .help = "the relative error allowed: 1e-3, or bfloat16=0.1,..."},
    {"pairing", TD_WORD, "P", .help = "auto, exact, fuzzy or aligned"},
    {"fuzzy-match", TD_SWITCH, .help = "the same as --pairing fuzzy", .alias = "fm"},
    {"api-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair MindSpore's APIs with PyTorch's",
     .alias = "am"},
    {"cell-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair cells with modules", .alias = "cm"},
    {"data-mapping", TD_WORD, "FILE", .help = "pair items by their full names", .alias = "dm"},
    {"layer-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair calls by their place in the model",
     .alias = "lm"},
    {"threads", TD_NUMBER, "N", .help = "how many threads read"},
    {0},
};

typedef struct side {
    const char *path;
    const cJSON *options; /* of the comparison */
    struct stat status;
    bool is_database;
    char temporary[PATH_MAX]; /* the database that a dump was loaded into, or empty */
} side;

/* SQLite's own message would not say which of the two is damaged. */
static int check_database(const char *path) {
    td_session session;
    int status = td_session_open(&session, path, TD_READ);
    if (status == TD_EXIT_DONE &&
        sqlite3_exec(session.db, "SELECT 1 FROM sqlite_schema", NULL, NULL, NULL) != SQLITE_OK)
        status = td_complain(TD_EXIT_FAILED, "%s: %s", path, sqlite3_errmsg(session.db));
    td_session_close(&session);
    return status;
}

static int examine(side *run, const char *path) {
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    run->path = path;
    if (stat(path, &run->status) != 0)
        return td_complain(TD_EXIT_FAILED, "%s: %s", path, strerror(errno));
    FILE *file = S_ISREG(run->status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return TD_EXIT_DONE; /* the load will say what is wrong, if anything is */
    run->is_database =
        fread(head, sizeof head, 1, file) == 1 && memcmp(head, magic, sizeof head) == 0;
    (void)fclose(file); /* it was only read */
    return run->is_database ? check_database(path) : TD_EXIT_DONE;
}

static const char *database_of(const side *run) {
    return run->is_database ? run->path : run->temporary;
}

static int make_temporary(side *run) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    snprintf(run->temporary, sizeof run->temporary, "%s/trenddb-XXXXXX", folder);
    int descriptor = mkstemp(run->temporary);
    if (descriptor >= 0 && close(descriptor) == 0) return TD_EXIT_DONE;
    *run->temporary = '\0';
    return td_complain(TD_EXIT_FAILED, "cannot make a file in %s: %s", folder, strerror(errno));
}

static bool copy_option(cJSON *to, const cJSON *from, const char *name) {
    cJSON *value = cJSON_GetObjectItemCaseSensitive(from, name);
    return !value || cJSON_AddItemReferenceToObject(to, name, value);
}

/* Ranks and steps that will not be compared need not be loaded. */
static cJSON *load_options(const cJSON *given) {
    cJSON *options = cJSON_CreateObject();
    bool is_whole =
        cJSON_AddStringToObject(options, "format", "dump") &&
        copy_option(options, given, "threads") &&
        (cJSON_HasObjectItem(given, "pair-ranks") || copy_option(options, given, "ranks")) &&
        (cJSON_HasObjectItem(given, "pair-steps") || copy_option(options, given, "steps"));
    if (is_whole) return options;
    cJSON_Delete(options);
    return NULL;
}

static bool has_failed(int status) {
    return status != TD_EXIT_DONE && status != TD_EXIT_REFUSED;
}

/* Fills the temporary database of a side, if it has one. */
static int load(void *context) {
    const side *run = context;
    if (!*run->temporary) return TD_EXIT_DONE;
    td_session session;
    cJSON *options = load_options(run->options), *summary = NULL;
    if (!options) return td_out_of_memory();
    int status = td_session_open(&session, run->temporary, TD_WRITE);
    if (status == TD_EXIT_DONE)
        status = td_session_execute(&session, "PRAGMA synchronous = OFF", NULL);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_load(?1, ?3, ?4)", run->path, NULL,
                                 options, &summary);
    td_session_close(&session);
    td_print_warnings(stderr, summary);
    if (td_number_in(summary, "refused") > 0) status = TD_EXIT_REFUSED;
    cJSON_Delete(summary);
    cJSON_Delete(options);
    return status;
}

/* A load is bound by its one writer, so two at once take little longer than one. */
static int load_both(side *target, side *golden) {
    td_child child;
    bool has_child =
        *target->temporary && *golden->temporary && td_child_start(&child, load, golden);
    int first = load(target);
    if (has_failed(first)) {
        if (has_child) td_child_cancel(&child);
        return first;
    }
    int second = has_child ? td_child_finish(&child) : load(golden);
    return second == TD_EXIT_DONE ? first : second;
}

static int report(const td_arguments *arguments, const cJSON *result, bool has_refused) {
    td_print_warnings(stderr, result);
    if (arguments->wants_json && td_print_json(result) != TD_EXIT_DONE) return TD_EXIT_FAILED;
    if (!arguments->wants_json) td_print_comparison(result);
    const char *failure = td_string_in(result, "failure");
    if (*failure) return td_complain(TD_EXIT_FAILED, "%s", failure);
    return has_refused || cJSON_GetArraySize(cJSON_GetObjectItem(result, "warnings")) > 0
               ? TD_EXIT_REFUSED
               : TD_EXIT_DONE;
}

static int compare(const td_arguments *arguments, side *target, side *golden) {
    /* A file that is attached to itself cannot be written. */
    bool is_same = target->status.st_dev == golden->status.st_dev &&
                   target->status.st_ino == golden->status.st_ino;
    int status = target->is_database ? TD_EXIT_DONE : make_temporary(target);
    if (status == TD_EXIT_DONE && !golden->is_database && !is_same) status = make_temporary(golden);
    if (status == TD_EXIT_DONE) status = load_both(target, golden);
    if (has_failed(status)) return status;
    bool has_refused = status == TD_EXIT_REFUSED;

    td_session session;
    cJSON *result = NULL;
    status = td_session_open(&session, database_of(target), TD_READ);
    if (status == TD_EXIT_DONE && !is_same)
        status = td_session_execute(&session, "ATTACH ?1 AS golden", database_of(golden));
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_comparison(?1, ?2, ?3)", "main",
                                 is_same ? "main" : "golden", arguments->options, &result);
    td_session_close(&session);
    if (result) status = report(arguments, result, has_refused);
    cJSON_Delete(result);
    return status;
}

static bool take_paths(td_arguments *arguments) {
    int operands = cJSON_GetArraySize(arguments->operands);
    bool has_target = cJSON_HasObjectItem(arguments->options, "target-path");
    bool has_golden = cJSON_HasObjectItem(arguments->options, "golden-path");
    if (operands == 0 && has_target && has_golden)
        return td_require_flag(arguments, "target-path") &&
               td_require_flag(arguments, "golden-path");
    if (operands == 2 && !has_target && !has_golden) return true;
    td_complain(TD_EXIT_USAGE, "usage: trenddb compare TARGET GOLDEN, or -tp TARGET -gp GOLDEN");
    return false;
}

static void discard(side *run) {
    if (*run->temporary) (void)unlink(run->temporary); /* a file that stays does no harm */
}

static int run(td_arguments *arguments) {
    side target = {.options = arguments->options}, golden = target;
    if (!take_paths(arguments)) return TD_EXIT_USAGE;
    int status = examine(&target, td_operand(arguments, 0));
    if (status == TD_EXIT_DONE) status = examine(&golden, td_operand(arguments, 1));
    if (status == TD_EXIT_DONE && !target.is_database &&
        cJSON_HasObjectItem(arguments->options, "save"))
        status = td_complain(TD_EXIT_USAGE,
                             "--save needs a database as TARGET; make one with: trenddb load DB %s",
                             target.path);
    if (status == TD_EXIT_DONE) status = compare(arguments, &target, &golden);
    discard(&target);
    discard(&golden);
    return status;
}

const td_command td_compare_command = {
    .name = "compare",
    .synopsis = "TARGET GOLDEN",
    .purpose = "Compares two dumps, or their databases, and names the first operator that differs.",
    .flags = flags,
    .most_operands = 2,
    .run = run,
};
