/* trenddb load */
#include "cli/print.h"
#include "cli/session.h"

#include <limits.h>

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

/* The first pass is always reported; later ones only if they found something. */
static int load_once(td_session *session, const td_arguments *arguments, bool is_first,
                     bool *has_refused) {
    static const char *const counts[] = {"loaded", "unchanged", "refused", "ignored", NULL};
    cJSON *summary = NULL;
    int status = td_session_call(session, "SELECT trend_load(?1, ?3, ?4)", td_operand(arguments, 1),
                                 NULL, arguments->options, &summary);
    if (summary && (is_first || has_changes(summary)))
        status = td_print_load_summary(arguments, summary, "Loaded", counts);
    *has_refused |= td_number_in(summary, "refused") > 0;
    cJSON_Delete(summary);
    return status;
}

/* False once the user has asked to stop, or nobody reads the output any more. */
static bool pause_for_more(void) {
    if (fflush(stdout) != 0) return false;
    for (int waited = 0; waited < FOLLOW_PAUSE_MS && !td_was_signalled(); waited += SIGNAL_CHECK_MS)
        sqlite3_sleep(SIGNAL_CHECK_MS);
    return !td_was_signalled();
}

static int run(td_arguments *arguments) {
    if (!td_add_more_paths(arguments)) return td_out_of_memory();
    td_session session;
    bool has_refused = false;
    bool follows = cJSON_HasObjectItem(arguments->options, "follow");
    int status = td_session_open(&session, td_operand(arguments, 0), TD_WRITE);
    session.expects_signal = follows;
    if (status == TD_EXIT_DONE) status = load_once(&session, arguments, true, &has_refused);
    while (status == TD_EXIT_DONE && follows && pause_for_more())
        status = load_once(&session, arguments, false, &has_refused);
    td_session_close(&session);
    return status == TD_EXIT_DONE && has_refused ? TD_EXIT_REFUSED : status;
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
