/* The input is a folder with a raw msprof collection, which is decoded but not stored. Whatever
 * its bytes, they cost at most the collection, and the loader's work ends without an error. */
#include "loaders/formats/format_list.h"
#include "loaders/load/discover.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

enum { LOADER_BYTES = 12 << 20 };

static int discard(void *receiver, td_batch *batch) {
    (void)receiver;
    td_batch_free(batch);
    return SQLITE_OK;
}

static void check_report(const td_report *report) {
    for (td_warning_kind kind = 0; kind < TD_WARNING_KINDS; kind++)
        REQUIRE(!td_report_has(report, kind) || report->warnings[kind].message[0] == '/');
    REQUIRE(fuzz_is_utf8(td_text_of(report->details)));
}

static void decode(const td_job *job, const td_options *options) {
    td_error err = {TD_NO_OFFSET, ""};
    td_meter meter = {0};
    td_vocabulary *vocabulary = NULL;
    td_task task = {
        .job = job,
        .options = options,
        .meter = &meter,
        .memory = LOADER_BYTES,
        .reports = calloc((size_t)job->file_count, sizeof(td_report)),
        .err = &err,
        .vocabulary = &vocabulary,
        .ship = discard,
    };
    REQUIRE(task.reports);
    REQUIRE(td_task_finish(&task, job->format->load(&task)) == SQLITE_OK);
    for (int file = 0; file < job->file_count; file++) {
        check_report(&task.reports[file]);
        td_report_free(&task.reports[file]);
    }
    free(task.reports);
    td_vocabulary_release(vocabulary);
}

void fuzz(td_text input) {
    td_error err;
    td_options options;
    td_discovery found = {.formats = td_formats, .options = &options, .err = &err};
    REQUIRE(td_options_parse(&options, TD_NO_TEXT, &err) == SQLITE_OK);
    if (td_discover(&found, fuzz_folder(input)) == SQLITE_OK)
        for (size_t i = 0; i < found.jobs.count; i++)
            decode(&found.jobs.items[i], &options);
    td_discovery_free(&found);
    td_options_free(&options);
}
