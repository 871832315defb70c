#include "loaders/store/sources/stamp.h"

#include "loaders/records/resume.h"

#include <sys/stat.h>

enum { NS_IN_SECOND = 1000000000 };

td_stamp td_column_stamp(sqlite3_stmt *row, int column) {
    return (td_stamp){td_column_int(row, column), td_column_int(row, column + 1),
                      td_column_int(row, column + 2)};
}

bool td_stamp_has_time(td_stamp stamp, const td_file *file) {
    if (stamp.modified_ns == TD_NO_INT) return false;
    return file->modified_ns == stamp.modified_ns ||
           file->modified_ns == stamp.modified_ns / NS_IN_SECOND * NS_IN_SECOND;
}

td_likeness td_stamp_compare(td_stamp stamp, const td_file *file) {
    bool is_same = file->bytes == stamp.bytes && td_stamp_has_time(stamp, file);
    if (stamp.digest == TD_NO_INT) return is_same ? TD_SAME : TD_UNLIKE;
    if (td_resume_digest(file->path, stamp.bytes) != stamp.digest) return TD_UNLIKE;
    return is_same ? TD_SAME : TD_ALIKE;
}

td_likeness td_stamp_compare_path(td_stamp stamp, const char *path) {
    td_file file;
    if (!td_file_measure(path, &file)) return TD_UNLIKE;
    file.path = path;
    return td_stamp_compare(stamp, &file);
}

typedef struct wanted {
    td_stamp stamp;
    td_likeness least;
    td_text database;
} wanted;

/* A folder that is a source has no digest. It is a static graph's, and the names of its files hold
 * their times, so a wrong one has none of them. */
static bool is_there(const wanted *file, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    if (S_ISDIR(status.st_mode)) return file->stamp.digest == TD_NO_INT;
    return td_stamp_compare_path(file->stamp, path) >= file->least;
}

/* Looks for the end of a path in each folder that the database lies in, the innermost first. */
static bool find_tail(const wanted *file, const char *tail, td_buffer *found) {
    td_text folder = file->database;
    for (td_text_take_last(&folder, '/'); folder.data; td_text_take_last(&folder, '/')) {
        found->size = 0;
        td_buffer_add(found, folder);
        td_buffer_add_string(found, tail);
        if (td_buffer_string(found) && is_there(file, found->data)) return true;
    }
    return false;
}

static bool find(const wanted *file, td_buffer *path, td_buffer *room) {
    if (is_there(file, path->data)) return true;
    for (const char *tail = strchr(path->data, '/'); tail; tail = strchr(tail + 1, '/')) {
        if (!find_tail(file, tail, room)) continue;
        path->size = 0;
        td_buffer_add(path, td_buffer_text(room));
        return true;
    }
    return false;
}

int td_stamp_find_file(td_stamp stamp, const char *database, td_buffer *path) {
    if (!td_buffer_string(path)) return SQLITE_NOMEM;
    td_buffer room = {0};
    if (!find(&(wanted){stamp, TD_SAME, td_text_of(database)}, path, &room))
        find(&(wanted){stamp, TD_ALIKE, td_text_of(database)}, path, &room);
    int rc = room.failed ? SQLITE_NOMEM : td_buffer_status(path);
    td_buffer_free(&room);
    return rc;
}
