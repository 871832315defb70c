#include "loaders/base/path.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

td_text td_path_name(td_text path, int levels_up) {
    td_text name = td_text_take_last(&path, '/');
    for (int level = 0; level < levels_up; level++)
        name = td_text_take_last(&path, '/');
    return name.data ? name : td_text_of("");
}

td_text td_path_folder(td_text path) {
    td_text_take_last(&path, '/');
    return path.data ? path : td_text_of(".");
}

td_text td_path_unpacked(td_text path) {
    if (!td_text_cut_suffix(&path, ".gz")) td_text_cut_suffix(&path, ".zst");
    return path;
}

bool td_path_lies_in(td_text path, td_text folder) {
    return path.size > folder.size && path.data[folder.size] == '/' &&
           td_text_equal((td_text){path.data, folder.size}, folder);
}

void td_path_write_sortable(td_text text, td_buffer *out) {
    enum { WIDEST_NUMBER = 20 };
    for (size_t i = 0; i < text.size;) {
        size_t digits = 0;
        while (i + digits < text.size && td_is_digit(text.data[i + digits]))
            digits++;
        for (size_t width = digits; digits > 0 && width < WIDEST_NUMBER; width++)
            td_buffer_add_char(out, '0');
        size_t size = digits > 0 ? digits : 1;
        td_buffer_add_bytes(out, text.data + i, size);
        i += size;
    }
}

bool td_path_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int td_path_make_folders(const char *path, td_error *err) {
    enum { NOT_WRITABLE_BY_OTHERS = 0755 }; /* the Trend Analyzer refuses any other folder */
    char *partial = strdup(path);
    if (!partial) return SQLITE_NOMEM;
    int rc = SQLITE_OK;
    for (size_t end = 1; rc == SQLITE_OK && end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        partial[end] = '\0';
        if (mkdir(partial, NOT_WRITABLE_BY_OTHERS) != 0 && errno != EEXIST)
            rc = td_fail_errno(err, SQLITE_CANTOPEN, partial);
        partial[end] = path[end];
    }
    free(partial);
    return rc;
}

int td_path_make_temporary(char **path, int *descriptor, td_error *err) {
    const char *folder = getenv("TMPDIR");
    *path = sqlite3_mprintf("%s/trenddb-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!*path) return SQLITE_NOMEM;
    *descriptor = mkstemp(*path);
    return *descriptor >= 0 ? SQLITE_OK : td_fail_errno(err, SQLITE_IOERR, *path);
}

int td_fail_errno(td_error *err, int rc, const char *what) {
    int number = errno;
    char cause[128];
    if (number == ENOMEM) return SQLITE_NOMEM;
    if (strerror_r(number, cause, sizeof cause) != 0)
        return td_fail(err, rc, "%s: system error %d", what, number);
    return td_fail(err, rc, "%s: %s", what, cause);
}
