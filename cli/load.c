/* trenddb load */
#include "cli/print.h"
#include "cli/session.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum { FOLLOW_PAUSE_MS = 1000, SIGNAL_CHECK_MS = 50 };

static const td_flag flags[] = {
    {"format", TD_WORD, "F", .help = "load only this format; see docs/formats.md"},
    {"encoding", TD_WORD, "E", .help = "the encoding of text that is not UTF-8, such as gb18030"},
    {"ranks", TD_WORD, "0-7,16", .help = "load only these ranks"},
    {"steps", TD_WORD, "10-20", .help = "load only these steps"},
    {"mapping", TD_WORD, "FILE", .help = "rename targets by a JSON object of old and new text"},
    {"scope", TD_PAIR, "FROM TO", .help = "keep the dump entries from one key to another"},
    {"list", TD_WORDS, "TEXT", .help = "keep the keys that contain TEXT; may be repeated"},
    {"only", TD_WORDS, "KEY", .help = "keep exactly this key; may be repeated"},
    {"as-rank", TD_NUMBER, "N", .help = "the rank of files that do not tell theirs"},
    {"step-offset", TD_NUMBER, "N",
     .help = "add N to the steps of profiles, or to all if there is none"},
    {"communication", TD_WORDS, "PATTERN",
     .help = "count the kernels that match as collectives; may be repeated"},
    {"threads", TD_NUMBER, "N", .help = "how many threads parse"},
    {"strict", TD_SWITCH, .help = "change nothing if any file is refused or cut short"},
    {"replace", TD_SWITCH, .help = "overwrite the ranks and steps that another run holds"},
    {"follow", TD_SWITCH, .help = "keep loading what a running job writes, until interrupted"},
    {"wal", TD_SWITCH, .help = "switch the database to WAL, so that readers never wait"},
    {0},
};

static bool has_changes(const cJSON *summary) {
    return td_number_in(summary, "loaded") > 0 ||
           cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(summary, "warnings")) > 0;
}

typedef struct loader {
    td_session session;
    const td_arguments *arguments;
    bool has_loaded, has_refused;
    bool is_waiting; /* the user has been told why nothing is loaded for now */
} loader;

static void tell_of_wait(loader *self, const char *path, const char *cause) {
    if (!self->is_waiting) td_complain(TD_EXIT_DONE, "waiting for %s, which %s", path, cause);
    self->is_waiting = true;
}

static void tell_of_lock(loader *self) {
    bool has_wal = cJSON_HasObjectItem(self->arguments->options, "wal");
    tell_of_wait(self, self->session.path,
                 has_wal ? "another program has locked"
                         : "another program has locked; with --wal, a query holds up no load");
}

/* The first pass is always reported; later ones only if they found something. */
static int load_once(loader *self) {
    static const char *const counts[] = {"loaded", "unchanged", "refused", "ignored", NULL};
    const td_arguments *arguments = self->arguments;
    cJSON *summary = NULL;
    int status = td_session_call(&self->session, "SELECT trend_load(?1, ?3, ?4)",
                                 td_operand(arguments, 1), NULL, arguments->options, &summary);
    if (status == TD_EXIT_DONE && self->session.is_locked_out) tell_of_lock(self);
    if (!summary) return status;

    if (!self->has_loaded || has_changes(summary))
        status = td_print_load_summary(arguments, summary, "Loaded", counts);
    self->has_loaded = true;
    self->is_waiting = false;
    self->has_refused |= td_number_in(summary, "refused") > 0;
    cJSON_Delete(summary);
    return status;
}

static bool is_gone(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* A job that restarts may remove its folder, and make it again. */
static const char *find_gone_path(const td_arguments *arguments) {
    if (is_gone(td_operand(arguments, 1))) return td_operand(arguments, 1);
    const cJSON *path = NULL;
    cJSON_ArrayForEach (path, cJSON_GetObjectItemCaseSensitive(arguments->options, "more_paths"))
        if (is_gone(path->valuestring)) return path->valuestring;
    return NULL;
}

/* False once the user has asked to stop, or nobody reads the output any more. */
static bool pause_for_more(void) {
    if (fflush(stdout) != 0) return false;
    for (int waited = 0; waited < FOLLOW_PAUSE_MS && !td_was_signalled(); waited += SIGNAL_CHECK_MS)
        sqlite3_sleep(SIGNAL_CHECK_MS);
    return !td_was_signalled();
}

static int follow(loader *self) {
    self->session.follows = true;
    /* Otherwise the write-ahead log would keep the size of the largest pass. */
    int status = td_session_execute(&self->session, "PRAGMA journal_size_limit = 0", NULL);
    if (status == TD_EXIT_DONE) status = load_once(self);
    while (status == TD_EXIT_DONE && pause_for_more()) {
        const char *gone = find_gone_path(self->arguments);
        if (gone)
            tell_of_wait(self, gone, "is gone");
        else
            status = load_once(self);
    }
    return status;
}

static int run(td_arguments *arguments) {
    if (!td_add_more_paths(arguments)) return td_out_of_memory();
    loader self = {.arguments = arguments};
    bool follows = cJSON_HasObjectItem(arguments->options, "follow");
    int status = td_session_open(&self.session, td_operand(arguments, 0), TD_WRITE);
    if (status == TD_EXIT_DONE) status = follows ? follow(&self) : load_once(&self);
    td_session_close(&self.session);
    return status == TD_EXIT_DONE && self.has_refused ? TD_EXIT_REFUSED : status;
}

const td_command td_load_command = {
    .name = "load",
    .synopsis = "DB PATH...",
    .purpose = "Loads dumps, monitors, logs, profiles and flight recorders; skips unchanged files.",
    .flags = flags,
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = run,
};
