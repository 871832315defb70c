#include "loaders/formats/ascend_raw/outputs.h"

#include "loaders/base/path.h"

#include <stdio.h>

enum { LONGEST_NAME = 256 };

static char *list_beside(const char *path) {
    td_text folder = td_path_folder(td_text_of(path));
    return sqlite3_mprintf("%.*s/.trenddb-outputs", (int)folder.size, folder.data);
}

int td_own_output_find(const char *path, bool *is_own) {
    char *list = list_beside(path);
    if (!list) return SQLITE_NOMEM;
    FILE *file = fopen(list, "re");
    sqlite3_free(list);
    *is_own = false;
    if (!file) return SQLITE_OK;
    td_text name = td_path_name(td_text_of(path), 0);
    for (char line[LONGEST_NAME]; !*is_own && fgets(line, sizeof line, file);)
        *is_own = td_text_equal((td_text){line, strcspn(line, "\n")}, name);
    (void)fclose(file); /* nothing was written */
    return SQLITE_OK;
}

int td_own_output_add(const char *path, td_error *err) {
    bool is_listed;
    int rc = td_own_output_find(path, &is_listed);
    if (rc != SQLITE_OK || is_listed) return rc;
    char *list = list_beside(path);
    if (!list) return SQLITE_NOMEM;
    FILE *file = fopen(list, "ae");
    bool is_written = file && fprintf(file, "%s\n", td_path_name(td_text_of(path), 0).data) > 0;
    if (file) is_written &= fclose(file) == 0;
    if (!is_written) rc = td_fail_errno(err, SQLITE_IOERR, list);
    sqlite3_free(list);
    return rc;
}
