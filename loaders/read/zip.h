/* The uncompressed members of a ZIP or ZIP64 archive that has them all in one top folder, as
 * torch.save writes it. libzip reads the directory. The caller reads a member where it lies, in
 * any order, so memory does not grow with its size. */
#ifndef TD_ZIP_H
#define TD_ZIP_H
#include "loaders/read/binary.h"

/* Enough for some 200,000 members. libzip holds about five times as much in memory. */
enum { TD_ZIP_DIRECTORY_MB = 16 };

typedef struct td_zip td_zip;

typedef struct td_zip_member {
    td_extent extent; /* all of it is in the file */
    uint32_t crc;
} td_zip_member;

/* `file` must outlive the archive. Call td_zip_close whatever the result. */
int td_zip_open(td_zip **zip, const td_binary *file, td_error *err);
/* Finds <top folder>/<folder><name>. SQLITE_NOTFOUND, with a message, if there is none. */
int td_zip_find(td_zip *zip, const char *folder, td_text name, td_zip_member *member,
                td_error *err);
void td_zip_close(td_zip *zip); /* NULL is allowed */

/* Reads a member through, and fails with TD_DAMAGED unless it has its CRC-32. A CRC of 0 passes:
 * that is what torch.save writes when it is told to compute none. */
int td_zip_check(const td_binary *file, td_zip_member member, td_error *err);
/* Reads a member into new memory, and checks it likewise. The caller limits the size, and frees
 * `*bytes` whatever the result. */
int td_zip_fetch(const td_binary *file, td_zip_member member, char **bytes, td_error *err);

#endif
