#include "loaders/base/folder.h"

#include "loaders/base/buffer.h"
#include "loaders/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A copy made on macOS keeps the attributes of NAME in ._NAME, which has none of its contents. */
static bool is_side_file(td_text name) {
    return td_text_starts_with(name, "._");
}

static int read_names(td_folder *folder, DIR *stream, td_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno ? td_fail_errno(err, TD_UNREADABLE, "cannot be listed") : SQLITE_OK;
        td_text name = td_text_of(entry->d_name);
        if (td_text_is(name, ".") || td_text_is(name, "..") || is_side_file(name)) continue;
        if (!td_arena_keep(&folder->arena, &name) ||
            !TD_RESERVE(folder->names, folder->capacity, folder->count + 1))
            return SQLITE_NOMEM;
        folder->names[folder->count++] = name.data;
    }
}

int td_folder_list(td_folder *folder, td_text path, td_error *err) {
    *folder = (td_folder){0};
    const char *name = path.size > 0 ? td_arena_copy(&folder->arena, path) : "/";
    if (!name) return SQLITE_NOMEM;
    DIR *stream = opendir(name);
    if (!stream) return td_fail_errno(err, TD_UNREADABLE, "cannot be listed");
    int rc = read_names(folder, stream, err);
    (void)closedir(stream); /* it fails only for a stream that is not open */
    if (folder->count > 0)
        qsort(folder->names, folder->count, sizeof *folder->names, compare_names);
    return rc;
}

bool td_folder_has(const td_folder *folder, const char *name) {
    return folder->count > 0 &&
           bsearch(&name, folder->names, folder->count, sizeof name, compare_names);
}

void td_folder_free(td_folder *folder) {
    free(folder->names);
    td_arena_free(&folder->arena);
}
