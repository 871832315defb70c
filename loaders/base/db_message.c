#include "loaders/base/db_message.h"

#include "loaders/base/path.h"

#include <limits.h>
#include <unistd.h>

static bool is_in_read_only_folder(const char *path) {
    char folder[PATH_MAX];
    td_text name = td_path_folder(td_text_of(path));
    sqlite3_snprintf(sizeof folder, folder, "%.*s/", (int)name.size, name.data);
    return access(path, R_OK) == 0 && access(folder, W_OK) != 0;
}

/* A query fails in such a folder with "attempt to write a readonly database", or on a read-only
 * mount with "unable to open database file". */
const char *td_db_message(sqlite3 *handle, const char *path) {
    int primary = sqlite3_errcode(handle) & 0xFF;
    if (primary != SQLITE_READONLY && primary != SQLITE_CANTOPEN) return sqlite3_errmsg(handle);
    if (!path) path = sqlite3_db_filename(handle, "main");
    if (!path || !is_in_read_only_folder(path)) return sqlite3_errmsg(handle);
    return "the database's folder is read-only, and SQLite must make a file there to write to a "
           "database, or even to read one in WAL mode; copy the database to a writable folder";
}
