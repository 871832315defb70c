#include "loaders/read/binary.h"

#include "loaders/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int td_binary_open(td_binary *file, const char *path, td_error *err) {
    struct stat status;
    /* Without O_NONBLOCK, a pipe would hold us until someone wrote to it. */
    *file = (td_binary){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return td_fail_errno(err, TD_UNREADABLE, "cannot be opened");
    if (!S_ISREG(status.st_mode)) return td_fail(err, TD_UNREADABLE, "it is not a regular file");
    file->size = status.st_size;
    return SQLITE_OK;
}

void td_binary_close(td_binary *file) {
    if (file->descriptor >= 0) (void)close(file->descriptor); /* nothing was written */
    file->descriptor = -1;
}

int td_binary_check(const td_binary *file, td_extent extent, td_error *err) {
    if (extent.start >= 0 && extent.size >= 0 && extent.size <= file->size - extent.start)
        return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, file->size,
                      "the file ends early: it should have %llu bytes from byte %llu on",
                      (unsigned long long)extent.size, (unsigned long long)extent.start);
}

int td_binary_read(const td_binary *file, td_extent extent, void *into, td_error *err) {
    int rc = td_binary_check(file, extent, err);
    if (rc != SQLITE_OK) return rc;
    for (int64_t done = 0; done < extent.size;) {
        ssize_t count = pread(file->descriptor, (char *)into + done, (size_t)(extent.size - done),
                              extent.start + done);
        if (count == 0)
            return td_fail_at(err, TD_DAMAGED, extent.start + done,
                              "the file shrank while it was being read");
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return td_fail_errno(err, TD_UNREADABLE, "cannot be read");
    }
    return SQLITE_OK;
}

int td_binary_fetch(const td_binary *file, td_extent extent, char **bytes, td_error *err) {
    *bytes = NULL;
    int rc = td_binary_check(file, extent, err);
    if (rc != SQLITE_OK) return rc;
    *bytes = malloc((size_t)extent.size + 1);
    return *bytes ? td_binary_read(file, extent, *bytes, err) : SQLITE_NOMEM;
}
