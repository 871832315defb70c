#include "loaders/formats/ascend_raw/survey.h"

#include "loaders/base/folder.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend_raw/setup.h"
#include "loaders/formats/ascend_raw/slices.h"

typedef int entry_visitor(td_raw_survey *survey, td_text path);

/* A folder that cannot be listed holds nothing. */
static int visit_entries(td_raw_survey *survey, td_text folder, entry_visitor *visit) {
    td_folder listing;
    td_error unlisted;
    int rc = td_folder_list(&listing, folder, &unlisted) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++) {
        char *path = sqlite3_mprintf("%.*s/%s", (int)folder.size, folder.data, listing.names[i]);
        rc = path ? visit(survey, td_text_of(path)) : SQLITE_NOMEM;
        sqlite3_free(path);
    }
    td_folder_free(&listing);
    return rc;
}

static int add_file(td_raw_survey *survey, td_text path) {
    return td_strings_add(&survey->files, td_arena_copy(survey->arena, path));
}

/* A device's other streams are its samplers: of memory, links and caches. */
static int survey_slice(td_raw_survey *survey, td_text path) {
    td_raw_slice slice;
    if (!td_raw_slice_parse(path, &slice)) return SQLITE_OK;
    if (slice.stream == TD_OTHER_STREAM) {
        survey->has_unread |= slice.device != TD_RAW_HOST;
        return SQLITE_OK;
    }
    survey->has_unread |= slice.stream >= TD_RAW_STREAMS;
    if (!slice.is_done_file) survey->streams |= 1U << slice.stream;
    return add_file(survey, path);
}

static int survey_entry(td_raw_survey *survey, td_text path) {
    td_text name = td_path_name(path, 0);
    if (td_raw_is_setup_file(name)) return add_file(survey, path);
    if (!td_text_is(name, "data")) return SQLITE_OK;
    int rc = add_file(survey, path);
    return rc == SQLITE_OK ? visit_entries(survey, path, survey_slice) : rc;
}

static int survey_folder(td_raw_survey *survey, td_text path) {
    int64_t device;
    if (!td_raw_device_of(td_path_name(path, 0), &device)) return SQLITE_OK;
    td_raw_setup setup;
    td_error unread;
    int rc = td_raw_setup_read(&setup, td_path_folder(path), device, &unread);
    survey->has_unread |= rc != SQLITE_OK;
    return rc == SQLITE_NOMEM ? rc : visit_entries(survey, path, survey_entry);
}

int td_raw_survey_add(td_raw_survey *survey, td_text collection) {
    return visit_entries(survey, collection, survey_folder);
}

bool td_raw_suffices(const td_raw_survey *survey) {
    unsigned of_host = 1U << TD_TYPE_INFO_DIC | 1U << TD_API_EVENT | 1U << TD_TASK_TRACK;
    unsigned of_device = 1U << TD_STARS_SOC | 1U << TD_HWTS;
    return !survey->has_unread && (survey->streams & of_host) == of_host &&
           (survey->streams & of_device);
}
