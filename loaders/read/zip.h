/* Finds the uncompressed members of a ZIP or ZIP64 archive that has them all in one top folder. */
#ifndef TD_ZIP_H
#define TD_ZIP_H
#include "loaders/read/binary.h"

typedef struct td_zip {
    const td_binary *file;
    td_extent extent; /* of the central directory */
    char *directory;
} td_zip;

/* Call td_zip_close whatever the result. */
int td_zip_open(td_zip *zip, const td_binary *file, td_error *err);
/* Where the member <top folder>/<folder><name> has its bytes, all of which are in the file.
 * SQLITE_NOTFOUND, with a message, if there is no such member. */
int td_zip_find(const td_zip *zip, const char *folder, td_text name, td_extent *member,
                td_error *err);
void td_zip_close(td_zip *zip);

#endif
