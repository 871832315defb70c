#include "loaders/base/staged_file.h"

#include "loaders/base/path.h"

#include <stdio.h>
#include <unistd.h>

int td_staged_file_begin(td_staged_file *file, const char *path) {
    uint64_t unique;
    sqlite3_randomness(sizeof unique, &unique);
    file->path = path;
    /* "./" keeps SQLite from reading a relative path as a URI. */
    file->temporary = sqlite3_mprintf("%s%s.%llx.part", path[0] == '/' ? "" : "./", path,
                                      (unsigned long long)unique);
    return file->temporary ? SQLITE_OK : SQLITE_NOMEM;
}

int td_staged_file_commit(td_staged_file *file, td_error *err) {
    if (rename(file->temporary, file->path) == 0) return SQLITE_OK;
    return td_fail_errno(err, SQLITE_IOERR, file->path);
}

int td_staged_file_commit_database(td_staged_file *file, td_error *err) {
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < TD_COUNT(suffixes); i++) {
        char *journal = sqlite3_mprintf("%s%s", file->path, suffixes[i]);
        if (!journal) return SQLITE_NOMEM;
        bool is_gone = access(journal, F_OK) != 0 || unlink(journal) == 0;
        int rc = is_gone ? SQLITE_OK : td_fail_errno(err, SQLITE_IOERR, journal);
        sqlite3_free(journal);
        if (rc != SQLITE_OK) return rc;
    }
    return td_staged_file_commit(file, err);
}

void td_staged_file_end(td_staged_file *file) {
    if (file->temporary) (void)unlink(file->temporary); /* it may be renamed, or never made */
    sqlite3_free(file->temporary);
    file->temporary = NULL;
}
