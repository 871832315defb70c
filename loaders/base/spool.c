#include "loaders/base/spool.h"

#include "loaders/base/path.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10 };

static int open_file(td_spool *spool) {
    char *path = NULL;
    int rc = td_path_make_temporary(&path, &spool->descriptor, spool->err);
    spool->has_file = rc == SQLITE_OK;
    if (spool->has_file && unlink(path) != 0) rc = td_fail_errno(spool->err, SQLITE_IOERR, path);
    sqlite3_free(path);
    return rc;
}

static int write_tail(td_spool *spool) {
    int rc = spool->has_file ? SQLITE_OK : open_file(spool);
    for (td_text rest = td_buffer_text(&spool->tail); rc == SQLITE_OK && rest.size > 0;) {
        ssize_t count = pwrite(spool->descriptor, rest.data, rest.size, spool->on_disk);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return td_fail_errno(spool->err, SQLITE_IOERR, "writing a temporary file");
        spool->on_disk += count;
        rest = td_text_between(rest.data + count, td_text_end(rest));
    }
    spool->tail.size = 0;
    if (spool->tail.capacity > 4 * CHUNK_BYTES) td_buffer_free(&spool->tail);
    return rc;
}

int td_spool_reserve(td_spool *spool, size_t size) {
    td_buffer *tail = &spool->tail;
    if (tail->size + size > (spool->has_file ? CHUNK_BYTES : spool->budget)) {
        int rc = write_tail(spool);
        if (rc != SQLITE_OK) return rc;
    }
    bool has_room = size <= tail->capacity - tail->size || td_buffer_reserve(tail, size);
    return has_room ? SQLITE_OK : SQLITE_NOMEM;
}

int td_spool_write(td_spool *spool, td_text bytes) {
    int rc = td_spool_reserve(spool, bytes.size);
    if (rc == SQLITE_OK) td_buffer_add(&spool->tail, bytes);
    return rc;
}

void td_spool_rewind(td_spool *spool, int64_t size) {
    if (size < spool->on_disk) spool->on_disk = size;
    spool->tail.size = (size_t)(size - spool->on_disk);
}

void td_spool_free(td_spool *spool) {
    if (spool->has_file) (void)close(spool->descriptor); /* its contents are not wanted any more */
    td_buffer_free(&spool->tail);
    *spool = (td_spool){.budget = spool->budget, .err = spool->err};
}

/* Copies at least `size` bytes into the window, from the file and then from the tail. */
static int fill_window(td_spool_reader *reader, size_t size) {
    const td_spool *spool = reader->spool;
    td_buffer *window = &reader->window;
    size_t stride = reader->stride ? reader->stride : CHUNK_BYTES;
    int64_t end = reader->next + (int64_t)(size > stride ? size : stride);
    if (end > reader->end) end = reader->end;
    window->size = 0;
    reader->window_start = reader->next;
    if (!td_buffer_reserve(window, (size_t)(end - reader->next))) return SQLITE_NOMEM;

    int64_t at = reader->next;
    for (int64_t disk_end = end < spool->on_disk ? end : spool->on_disk; at < disk_end;) {
        ssize_t count =
            pread(spool->descriptor, window->data + window->size, (size_t)(disk_end - at), at);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return td_fail_errno(spool->err, SQLITE_IOERR, "reading a temporary file");
        window->size += (size_t)count;
        at += count;
    }
    if (at < end)
        td_buffer_add_bytes(window, spool->tail.data + (at - spool->on_disk), (size_t)(end - at));
    return SQLITE_OK;
}

int td_spool_read(td_spool_reader *reader, size_t size, const char **bytes) {
    const td_spool *spool = reader->spool;
    int64_t end = reader->next + (int64_t)size;
    if (end > reader->end) return SQLITE_DONE;
    if (reader->next >= spool->on_disk) {
        *bytes = spool->tail.data + (reader->next - spool->on_disk);
    } else {
        bool is_in_window = reader->next >= reader->window_start &&
                            end <= reader->window_start + (int64_t)reader->window.size;
        int rc = is_in_window ? SQLITE_OK : fill_window(reader, size);
        if (rc != SQLITE_OK) return rc;
        *bytes = reader->window.data + (reader->next - reader->window_start);
    }
    reader->next = end;
    return SQLITE_ROW;
}
