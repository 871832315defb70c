/* The names in a folder. */
#ifndef TD_FOLDER_H
#define TD_FOLDER_H
#include "loaders/base/arena.h"
#include "loaders/base/error.h"

typedef struct td_folder {
    const char **names; /* sorted by their bytes, without ".", ".." and macOS's "._*" */
    size_t count, capacity;
    td_arena arena;
} td_folder;

/* TD_UNREADABLE if the system refuses. Call td_folder_free whatever the result. */
int td_folder_list(td_folder *folder, td_text path, td_error *err);
bool td_folder_has(const td_folder *folder, const char *name);
void td_folder_free(td_folder *folder);

#endif
